// Package manual reads README.md and docs/*.md, and does what they show. docs/contributing.md has the conventions.
package manual

import (
	"testing"

	"github.com/intentd/intentd/intentd/gate/referencetest"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

const checkout = "../.."

func TestMain(m *testing.M) {
	must.Get(referencetest.Install()) // while there is a network
	harness.Isolate()                 // No example reaches a real host, and the ports that the pages name are free.
	must.Do(harness.ReplaceInEtc("hosts", "127.0.0.1 localhost intentd.example.com\n"))
	harness.Main(m)
}
