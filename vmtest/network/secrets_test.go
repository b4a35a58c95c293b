package network

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/egress"
	"github.com/intentd/intentd/internal/must"
)

func TestSecretsAndLimitsAreTheHostsToApply(t *testing.T) {
	user := newUser(t, `objective: Call the API
allow:
  exec: [readable]
  connect: [api.example.com, api.example.com:80, other.example.com, us-api.example.com]
http:
  api.example.com: [GET /read/**, POST /write]
  us-api.example.com: /**
secrets:
  TOKEN: [api.example.com, api.example.com:80]
`)
	placeholder, masked := egress.Placeholder("TOKEN"), strings.Repeat("*", len(token))
	shell := user.Start("run", "--name", "caller", "--", "sh")

	expect(t, shell, "echo $TOKEN", placeholder)
	expect(t, shell, curl+`-u "x:$TOKEN" https://api.example.com/read/basic`, "HTTP/2.0 GET api.example.com/read/basic "+masked)
	received(t, "/read/basic", token)
	expect(t, shell, curl+`--http1.1 -H "X-Token: $TOKEN" -d "$TOKEN" https://api.example.com/write`, masked)
	received(t, "/write", token+" "+placeholder)
	expect(t, shell, curl+`-H "X-Token: $TOKEN" https://other.example.com/unbound`, placeholder)
	expect(t, shell, curl+"https://us-api.example.com/@scope%2fname", "us-api.example.com/@scope%2fname")
	expect(t, shell, curl+"-v https://other.example.com/ 2>&1 | grep issuer", "Acme")
	expect(t, shell, curl+"-v https://api.example.com/read 2>&1 | grep issuer", "intentd actor")
	if noise := shell.Stderr.String(); noise != "" {
		t.Errorf("allowed requests printed %q", noise)
	}

	expect(t, shell, curl+"-X DELETE https://api.example.com/read/verb", "intent.yaml:6: refused DELETE api.example.com:443/read/verb")
	shell.Stderr.Await(`(verb)`)
	expect(t, shell, curl+"--path-as-is https://api.example.com/read/../climbed", "(object)")
	expect(t, shell, curl+`-H "X-Token: $TOKEN" http://api.example.com/read/clear`, "only over TLS")
	for _, path := range []string{"/read/verb", "/read/../climbed", "/climbed", "/read/clear"} {
		neverReceived(t, path)
	}

	user.Intentd("suspend", "caller").Expect(0)
	if result := shell.Wait().Expect(75); strings.Contains(result.Stdout+result.Stderr, token) {
		t.Errorf("the secret was printed: %v", result)
	}
	var searched int
	must.Pass(t, filepath.WalkDir(user.State, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(name)
		if bytes.Contains(content, []byte(token)) {
			t.Errorf("%s holds the secret", name)
		}
		if entry.Name() == "snapshot" && bytes.Contains(content, []byte(placeholder)) {
			searched++
		}
		return err
	}))
	if searched != 1 {
		t.Error("the search didn't find even the placeholder in the snapshot")
	}

	user.Env = append(user.Env, "TOKEN=")
	user.Intentd("resume", "caller").Expect(125, "a secret called TOKEN")
}
