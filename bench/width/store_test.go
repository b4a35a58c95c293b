package width

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

const (
	wideIntent   = "objective: Prepare the report\nexpires: 2h\nallow:\n  read: [./finance]\n  write: [./reports]\n  exec: [ls, cat]\n"
	narrowIntent = "objective: Read the figures\nallow:\n  read: [./finance]\n"
)

// stocked is a user whose store has a container named top. A benchmark fills the store further through the Service.
type stocked struct {
	*harness.User
	*container.Service
	b *testing.B
}

func stock(b *testing.B, intent string) stocked {
	u := harness.NewUser(b, intent)
	u.Write("narrow.yaml", narrowIntent)
	for _, variable := range u.Env { // So that this process resolves an intent as the user's commands do.
		if name, value, _ := strings.Cut(variable, "="); name == "HOME" || name == "INTENTD_HOME" || strings.HasPrefix(name, "XDG_") {
			b.Setenv(name, value)
		}
	}
	u.Must("create", "--name", "top")
	return stocked{u, must.Get(container.Open(b.Context(), u.State)), b}
}

func (s stocked) propose(file string) container.Proposal {
	return container.Propose(must.Get(resolve.Load(resolve.Request{File: s.Path(file)})))
}

var containerCommands = map[string]string{
	"create":       "create --name new",
	"allow":        "allow top read ./notes",
	"narrow":       "narrow top -f narrow.yaml",
	"reanchor":     "reanchor top",
	"delegate":     "delegate top -f narrow.yaml --name new",
	"revoke":       "revoke top",
	"revoke-all":   "revoke --all",
	"ps":           "ps",
	"ps-one":       "ps top",
	"log":          "log top",
	"verify":       "verify top",
	"export":       "export top -o top.record",
	"grant-export": "grant export top -o top.grant",
	"key":          "key top",
	"rm":           "rm --force top",
	"prune":        "prune",
}

func (s stocked) command(name string) job {
	return command(s.User, name, strings.Fields(containerCommands[name])...)
}

// commands closes the Service, and returns jobs that each start from the store as it is now.
func (s stocked) commands(names ...string) (jobs []job) {
	restore := s.save()
	for _, name := range names {
		job := s.command(name)
		job.prepare = restore
		jobs = append(jobs, job)
	}
	return jobs
}

func (s stocked) save() (restore func()) {
	must.Do(s.Close())
	name := filepath.Join(s.State, "store.db")
	saved := must.Get(os.ReadFile(name))
	if testing.Verbose() {
		fmt.Printf("%s: the store has %d KB\n", s.b.Name(), len(saved)>>10)
	}
	return func() {
		file := must.Get(os.Create(name))
		must.Get(file.Write(saved))
		must.Do(file.Sync()) // Or the command's own sync would pay for it.
		must.Do(file.Close())
	}
}
