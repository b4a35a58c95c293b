package fleet

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRemoteActorSleepsThroughANarrowingAndIsRevoked(t *testing.T) {
	f := newFleet(t, "1m")
	n := f.newNode(1)
	n.Write("actor.yaml", "spec:\n  enforcement: {provider: kap, failClosed: true, grantRef: {name: job.grant}}\n  command: [sh]\n")
	sh := n.start("run", "--template", "actor.yaml")
	want(t, sh.Shell("exec 3<secret; read line <&3; echo $line"), "one\n")
	f.operate(0, "suspend", "job").Expect(0)
	sh.Wait().Expect(75, "intentd resume --grant job.grant --server https")

	f.operate(0, "narrow", "job", "-f", "narrower.yaml").Expect(0).Quiet()
	n.start("run", "--template", "actor.yaml").Wait().Expect(125, "the grant is stale")
	sh = n.start("resume", "--grant", "job.grant")
	want(t, sh.Shell("read line <&3 || echo refused; head -c 9 intent.yaml"), "refused\nobjective")

	f.operate(0, "revoke", "job", "--reason", "enough").Expect(0).Quiet()
	sh.Wait().Expect(137, "job was revoked .*: enough")
	if log := f.operate(0, "log", "job").Stdout; !strings.Contains(log, "narrower.yaml:7: refused read") {
		t.Errorf("no refusal in\n%s", log)
	}
	if left, _ := filepath.Glob(n.State + "/*/*"); len(left) > 0 {
		t.Errorf("the node keeps %v", left)
	}
}

func TestANodeRunsAnIntentSentAsTextUnderItsOwnCeiling(t *testing.T) {
	f := newFleet(t, "1m")
	n := f.newNode(1)
	n.Env = append(n.Env, "XDG_CONFIG_HOME="+n.Path("../config"))
	n.Write("../config/intentd/ceiling.yaml", "allow: {read: [.], exec: [/usr/bin]}\ndeny: {read: [./secret]}\n")
	n.start("run", "--grant", "job.grant", "true").Wait().Expect(125, "this node's ceiling doesn't admit the grant")

	request := fmt.Sprintf(`{"name": "text", "intent": {"workspace": %q, "text": "allow: {read: ., exec: /usr/bin/cat}"}}`, n.Workspace)
	curl := exec.Command("sh", "-c", `curl -sS --fail-with-body --cacert "$SSL_CERT_FILE" -H "Authorization: Bearer ${INTENTD_TOKEN%?}" --json "$0" "$1"`,
		request, f.urls[0]+"/intentd.v1.ContainerService/Create")
	curl.Env = f.operator.Env
	f.operator.StartCommand(curl).Wait().Expect(0)
	f.operate(0, "allow", "text", "exec", "head").Expect(0)
	f.operate(0, "grant", "export", "text", "-o", "text.grant").Expect(0)
	n.start("run", "--grant", "text.grant", "head", "-c9", "secret").Wait().Expect(1, "ceiling.yaml:2: refused read")

	n.start("run", "--grant", "text.grant", "-d", "head", "-c9", "intent.yaml").Wait().Expect(0)
	f.operate(0, "output", "text").Expect(1, "output stays on the node")
	f.operator.Env = append(f.operator.Env, "INTENTD_HOME="+n.State)
	want(t, f.operate(0, "output", "text", "-f").Stdout, "objective")
}
