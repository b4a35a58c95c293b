// Package fleet tests real actors that hold their grants from two replicas on PostgreSQL. The replicas are in the
// tests' own network namespace, and each node in another.
package fleet

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/vmtest/harness"
)

const (
	serverAddress = "10.0.0.1"

	intent   = "objective: Work\nallow:\n  write: [.]\n  exec: [readable]\n  connect: [host.internal:" + sinkPort + "]\n"
	narrower = intent + "deny:\n  read: [./secret]\n"
)

var postgres postgrestest.Server

func TestMain(m *testing.M) {
	harness.Isolate()
	defer postgres.Close()
	harness.Main(m)
}

// fleet has a container named job, whose grant is in job.grant. Everybody sees the same workspace.
type fleet struct {
	t        *testing.T
	lease    string
	admin    *harness.User
	operator *harness.User
	replicas [2]*harness.Process
	urls     [2]string
	// clientEnv lacks the database.
	clientEnv []string
}

func newFleet(t *testing.T, lease string) *fleet {
	f := &fleet{t: t, lease: lease, admin: harness.NewUser(t, intent)}
	f.admin.Write("narrower.yaml", narrower)
	f.admin.Write("secret", "one\ntwo\n")
	f.clientEnv = slices.Concat(f.admin.Env, []string{"SSL_CERT_FILE=" + f.admin.Certify(serverAddress)})
	f.admin.Env = slices.Concat(f.clientEnv, []string{"INTENTD_DB=" + postgres.URL(t)})
	claimAddress(t, serverAddress)
	f.serve(0)
	f.serve(1)
	f.operator = f.client("operator", "operator")
	for _, file := range []string{"intent.yaml", "narrower.yaml"} {
		f.operator.Intentd("trust", "-f", file).Expect(0)
	}
	f.operate(0, "create", "--name", "job").Expect(0)
	f.operate(1, "grant", "export", "job", "-o", "job.grant").Expect(0)
	return f
}

func (f *fleet) serve(replica int) {
	f.replicas[replica], f.urls[replica] = f.admin.Serve(fmt.Sprint(serverAddress, ":", 7420+replica), "--lease", f.lease)
}

// client has only a token, and a state folder with nothing in it.
func (f *fleet) client(role, name string) *harness.User {
	user := *f.admin
	user.State = filepath.Join(user.Home, name)
	token := f.admin.Must("token", "create", "--role", role, "--name", name)
	user.Env = slices.Concat(f.clientEnv, []string{"INTENTD_HOME=" + user.State, "INTENTD_TOKEN=" + token})
	return &user
}

func (f *fleet) operate(replica int, args ...string) harness.Result {
	f.t.Helper()
	return f.operator.Intentd(append(args, "--server", f.urls[replica])...)
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
