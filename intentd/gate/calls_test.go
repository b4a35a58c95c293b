package gate_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/intentd/intentd/intentd/gate"
)

const mailIntent = `objective: Send the report
allow:
  read: [./reports]
deny:
  connect: [blocked.example.com]
operations:
  send-report:
    object: mail.send
    verbs: [send]
    ceilings: {size: 1KB, usd: 1}
    tenant: eu
    scopes: {recipients: [board@example.com]}
  browse:
    object: web.page
    verbs: [GET]
  query: {object: db.rows(table=sales), verbs: [read]}
  debug: {object: debug, verbs: [use]}
tools:
  send:
    object: mail.send
    verb: send
    arguments:
      to: scope recipients
      body: size
      options.region: tenant
      options.price: amount usd
      attachment: [read, optional]
    free: subject
  fetch: {object: web.page, arguments: {url: url, method: verb}}
  select: {object: db.rows, verb: read, arguments: {table: param table}}
  cat: {arguments: {file: read}}
  seen: {object: debug, verb: use}
  hang: {object: debug, verb: use}
  env: {object: debug, verb: use}
`

func TestArgumentsBecomeAnAction(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": mailIntent, "reports/q3.md": "up", "reports/out": "-> ../private", "private/key": "k"})
	c := w.gate()
	const rest = `"body":"up","options":{"region":"eu","price":0.10}`
	for _, test := range [][]string{
		{"send", `{"to":"board@example.com","subject":{"any":[12345678901234567890.5]},` + rest + `}`, "ok: ", "12345678901234567890.5"},
		{"send", `{"to":["board@example.com","press@example.net"],` + rest + `}`, "error: intent.yaml:7:", "(scope)", "requested: recipients: press@example.net"},
		{"send", `{` + rest + `}`, "(scope)", "no recipients stated"},
		{"send", `{"to":{"address":"x"},` + rest + `}`, "error: intent.yaml:19:", "expected a string"},
		{"send", `{"to":[],"body":"up","options":{"region":"us","price":0}}`, "(tenant)", "declared: eu    requested: us"},
		{"send", `{"to":[],"body":"up","options":{"region":null,"price":0}}`, "(tenant)", "requested: none"},
		{"send", `{"to":[],"body":"up","options":{"region":"eu"}}`, "(ceiling)", "no usd stated"},
		{"send", `{"to":[],"body":"up","options":{"region":"eu","price":-5}}`, "error: ", "at or above zero"},
		{"send", `{"to":[],"body":"up","options":{"region":"eu","price":0.91}}`, "usd: 0.91 on top of 0.1 spent"},
		{"send", `{"to":[],"bcc":"x",` + rest + `}`, "intent.yaml:19:", "(extra_capability)", "the argument bcc"},
		{"send", `{"to":[],"To":"x",` + rest + `}`, "the argument To"},
		{"send", `{"to":[],"body":"","options":{"price":0,"hidden":1}}`, "the argument options.hidden"},
		{"send", `{"to":[],"body":"","options.region":"eu","options":{"price":0}}`, "the argument options.region"},
		{"send", `{"to":"press@example.net","to":[],` + rest + `}`, "ok: ", "!press"},
		{"send", `{"to":[],"attachment":"reports/q3.md",` + rest + `}`, "ok: ", w.dir + "/reports/q3.md"},
		{"send", `{"to":[],"attachment":"reports/out/key",` + rest + `}`, "intent.yaml:3: refused read " + w.dir + "/private/key"},
		{"send", `[]`, "error: ", "a JSON object"},
		{"fetch", `{"url":"https://example.com/a","method":"GET"}`, "ok: "},
		{"fetch", `{"url":"https://example.com/a","method":"DELETE"}`, "(verb)"},
		{"fetch", `{"url":"http://Blocked.example.com.:8080/","method":"GET"}`, "intent.yaml:5:", "denied: blocked.example.com"},
		{"fetch", `{"url":"https://example.com\\@blocked.example.com/","method":"GET"}`, "not a plain URL"},
		{"fetch", `{"url":"file:///etc/passwd","method":"GET"}`, "starts with https://"},
		{"fetch", `{"method":"GET"}`, "no url stated"},
		{"select", `{"table":"sales"}`, "ok: "},
		{"select", `{"table":"sales_secret"}`, "(object)"},
		{"select", `{}`, "(object)"},
		{"cat", `{}`, "no file stated"},
		{"cat", `{"file":"/tmp"}`, "refused read /tmp"},
		{"cat", `{"file":"~/.ssh"}`, "refused read", "!" + w.dir},
		{"cat", `{"file":"/proc/self/environ"}`, "error: "},
		{"read_file", `{"path":"reports/q3.md"}`, "(extra_capability)", "hidden and refused"},
		{"\x1b[2J", `{}`, `\x1b[2J`},
	} {
		c.send("tools/call", fmt.Sprintf(`{"name":%s,"arguments":%s}`, strings.ReplaceAll(fmt.Sprintf("%q", test[0]), `\x1b`, `\u001b`), test[1]))
		c.expect(c.answer(), test[2:]...)
	}
	w.expect(c.request("tools/list", `{}`), `"send"`, "!read_file")
	w.expect(c.stderr.String(), "!\x1b")
}

func TestOnlyWhatWasDecidedReachesTheServer(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": mailIntent})
	c := w.gate()
	c.line(`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"smuggled"}}`)
	w.expect(c.request("vendor/erase", `{}`), "protocol error -32601")
	w.expect(c.request("initialize", `{}`), "initialized already")
	w.expect(c.request("tools/call", `{"name":"select","Name":"smuggled","arguments":{"table":"sales"},"Arguments":{"table":"smuggled"}}`),
		"ok: ", "!smuggled")

	id := c.begin("hang", `{}`)
	c.line(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id))
	w.expect(c.answer(), "still open")
	c.line(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
	c.call("seen", `{}`, "notifications/cancelled", "!smuggled", "!vendor")
}

func TestLimitsHoldAtTheirEdge(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": mailIntent})
	c := w.gate()
	recipients := func(count int) string {
		return `{"body":"","options":{"region":"eu","price":0},"to":[` + strings.Repeat(`"board@example.com",`, count-1) + `"board@example.com"]}`
	}
	c.call("send", recipients(gate.MaxValues), "ok: ")
	c.call("send", recipients(gate.MaxValues+1), "more than 10000 values")
	for range gate.MaxPending - 1 {
		c.begin("hang", `{}`)
	}
	c.call("select", `{"table":"sales"}`, "ok: ")
	c.begin("hang", `{}`)
	c.call("select", `{"table":"sales"}`, "1024 requests are open already")
}

func TestTheGateFollowsItsContainer(t *testing.T) {
	narrower := "objective: Only query\noperations:\n  query: {object: db.rows(table=sales), verbs: [read]}\n"
	w := newWorld(t, map[string]string{"intent.yaml": mailIntent, "narrower.yaml": narrower})
	w.intentd(0, "create", "--name", "q3")
	c := w.gate("--in", "q3")
	c.call("fetch", `{"url":"https://example.com","method":"GET"}`, "ok: ")

	w.intentd(0, "narrow", "q3", "-f", "narrower.yaml")
	c.call("fetch", `{"url":"https://example.com","method":"GET"}`, "error: narrower.yaml:2:")
	c.call("select", `{"table":"sales"}`, "ok: ")
	w.expect(c.request("tools/list", `{}`), "!send")
	for !slices.Contains(c.news, "notifications/tools/list_changed") {
		c.request("ping", `{}`)
	}

	w.intentd(0, "revoke", "q3", "--reason", "done")
	if status := c.wait(); status != 137 {
		t.Errorf("status %d after revocation, want 137", status)
	}
	w.expect(c.stderr.String(), "was revoked")
	w.expect(w.intentd(0, "log", "q3"), "narrower.yaml:2: refused GET")
	w.expect(w.intentd(125, "gate", "--in", "q3", "--", "true"), "was revoked")
}

func TestAnInnerLayerCannotRemapATool(t *testing.T) {
	const operations = "objective: Child\noperations:\n  debug: {object: debug, verbs: [use]}\n"
	w := newWorld(t, map[string]string{
		"intent.yaml":   mailIntent,
		"remapped.yaml": operations + "tools:\n  send: {object: debug, verb: use, free: [to, body]}\n",
		"added.yaml":    operations + "tools:\n  erase: {object: debug, verb: use}\n",
		"fewer.yaml":    operations + "tools:\n  seen: {object: debug, verb: use}\n",
	})
	w.intentd(0, "create", "--name", "q3")
	for _, file := range []string{"remapped.yaml", "added.yaml"} {
		for _, command := range [][]string{{"narrow", "q3"}, {"delegate", "q3", "--name", "child"}} {
			output, err := w.command(self("intentd", append(command, "-f", file)...)).CombinedOutput()
			if w.expect(string(output), file+":5:", "is not mapped like this"); err == nil {
				t.Errorf("%s with %s succeeded", command[0], file)
			}
		}
	}
	w.intentd(0, "delegate", "q3", "--name", "child", "-f", "fewer.yaml")
	c := w.gate("--in", "child")
	c.call("seen", `{}`, "ok: ")
	c.call("env", `{}`, "error: fewer.yaml:")
}

func TestADeclaredServerIsTrustedFirstAndGetsOnlyItsVariables(t *testing.T) {
	w := newWorld(t, map[string]string{
		"intent.yaml": mailIntent + fmt.Sprintf("servers:\n  mail: {command: [%q, mirror], env: MAIL_TOKEN}\n", self("")[0]),
	})
	w.env = append(w.env, "MAIL_TOKEN=named", "OTHER_TOKEN=unnamed")
	w.expect(w.intentd(125, "gate", "--use", "mail"), "intentd trust")
	w.intentd(0, "trust")
	w.expect(w.intentd(125, "gate", "--use", "post"), `declares no server "post"`)
	c := w.connect(self("intentd", "gate", "--use", "mail"))
	c.call("env", `{}`, "MAIL_TOKEN=named", "!OTHER_TOKEN")
	w.must(c.input.Close())
	if status := c.wait(); status != 0 {
		t.Errorf("status %d after the client left: %s", status, &c.stderr)
	}
}

func TestAGateThatCannotServeSaysWhy(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": mailIntent})
	w.expect(w.intentd(125, "gate"), "name one server")
	w.expect(w.intentd(125, "gate", "--", "./absent"), "starting the server ./absent")
	w.expect(w.intentd(125, "gate", "--listen", "0.0.0.0:0", "--", "true"), "only on loopback")

	dying := w.command(gateOf([]string{"sh", "-c", "exit 3"}))
	_, err := dying.StdinPipe()
	w.must(err)
	output, _ := dying.CombinedOutput()
	w.expect(fmt.Sprint(string(output), dying.ProcessState), "the server sh ended: exit status 3", "exit status 125")
}

func TestAServerThatTheAgentCouldRewriteIsNotStarted(t *testing.T) {
	const intent = "objective: Edit\nallow:\n  write: [.]\nservers:\n  own: {command: [sh, ./server.sh, .]}\n"
	w := newWorld(t, map[string]string{
		"intent.yaml": intent, "guarded.yaml": intent + "deny:\n  write: [./server.sh]\n",
		"server.sh": fmt.Sprintf("echo started in $PWD with $1 >&2; exec %q mirror", self("")[0]),
	})
	w.intentd(0, "trust")
	w.expect(w.intentd(125, "gate", "--use", "own"), "allows writing "+w.dir+"/server.sh", "!started in")
	w.intentd(0, "trust", "-f", "guarded.yaml")
	w.expect(w.intentd(0, "gate", "-f", "guarded.yaml", "--use", "own"), "started in / with "+w.dir+"\n")
}

func TestAScriptGetsAnAnswerThatIsUnderWayWhenItsInputEnds(t *testing.T) {
	w := newWorld(t, map[string]string{"intent.yaml": askingIntent})
	c := w.gate()
	c.send("ping", bodyOf(1<<20)) // The answer doesn't fit in the pipe.
	_, err := c.output.Peek(1)
	w.must(errors.Join(err, c.input.Close()))
	time.Sleep(200 * time.Millisecond) // Time for a gate that doesn't wait to leave.
	w.expect(c.answer(), "ok: ")
}
