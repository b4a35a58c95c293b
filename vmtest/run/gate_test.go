package run

import (
	"strings"
	"testing"

	"github.com/intentd/intentd/vmtest/harness"
)

const gateIntent = `objective: Use a tool on the host
constraints: [internal-only]
allow:
  read: [.]
  exec: [sh, python3]
operations:
  look-up: {object: db.rows(table=sales), verbs: [read], ceilings: {calls: 2}}
tools:
  select: {object: db.rows, verb: read, arguments: {table: param table}}
servers:
  db: {command: [/usr/bin/python3, ./server.py], env: [DB_PASSWORD]}
`

// hostServer answers with a variable that only the host has.
const hostServer = `import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {"content": [{"type": "text", "text": "rows, with a password of %d letters" % len(os.environ["DB_PASSWORD"])}]}
    if request["method"] == "initialize":
        result = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "db", "version": "1"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

// guestClient opens a session with the server that each line names, and selects from the line's table.
const guestClient = `import http.client, json, os, sys
print("password:", os.environ.get("DB_PASSWORD"), flush=True)
for number, line in enumerate(sys.stdin):
    server, table = line.split()
    connection, headers = http.client.HTTPConnection("gate.internal"), {"Content-Type": "application/json"}
    for method, params in ("initialize", {}), ("tools/call", {"name": "select", "arguments": {"table": table}}):
        connection.request("POST", "/" + server, json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), headers)
        response = connection.getresponse()
        answer = response.read().decode()
        if response.status != 200:
            break
        headers.setdefault("Mcp-Session-Id", response.getheader("Mcp-Session-Id"))
    print(answer.replace("\n", " "), "answered", number, flush=True)
`

func TestTheGuestReachesHostServersOnlyThroughTheGate(t *testing.T) {
	u := harness.NewUser(t, gateIntent)
	u.Env = append(u.Env, "DB_PASSWORD=secret")
	u.Write("server.py", hostServer)
	u.Write("client.py", guestClient)
	u.Write("narrower.yaml", "objective: No more tools\nallow:\n  read: [.]\n  exec: [sh, python3]\n")
	u.Must("trust")

	guest, asked := u.Start("run", "--name", "q3", "--", "python3", "client.py"), 0
	guest.Stdout.Await("password: None")
	ask := func(question, want string) {
		t.Helper()
		guest.Say(question)
		guest.Stdout.Await("answered " + string(rune('0'+asked)))
		if lines := strings.Split(strings.TrimSpace(guest.Stdout.String()), "\n"); !strings.Contains(lines[len(lines)-1], want) {
			t.Errorf("%s: want %q in %q", question, want, lines[len(lines)-1])
		}
		asked++
	}
	ask("db sales", "a password of 6 letters")
	ask("db staff", "intent.yaml:7: refused read")
	guest.Stderr.Await("intent.yaml:7: refused read")
	ask("mail sales", `declares no server "mail"`)

	u.Must("suspend", "q3")
	guest.Wait().Expect(75)
	guest = u.Start("resume", "q3")
	ask("db sales", "a password of 6 letters")
	ask("db sales", "on top of 2 spent")

	u.Must("narrow", "q3", "-f", "narrower.yaml")
	ask("db sales", "narrower.yaml:1: refused read")
	u.Must("revoke", "q3")
	guest.Wait().Expect(137)
	u.AwaitNoProcesses()
}

func TestTheGateKnowsTheSharesAsTheActorFoundThem(t *testing.T) {
	u := harness.NewUser(t, strings.Replace(gateIntent, "read: [.]", "read: [.]\n  write: [./out]", 1))
	u.Env = append(u.Env, "DB_PASSWORD=secret")
	u.Write("server.py", hostServer)
	u.Write("client.py", guestClient)
	// A search would stop at this repository, were it there before the run.
	u.Write("spoil.py", `import os
os.makedirs("out/made/objects")
open("out/made/HEAD", "w").close()
open("out/made/config", "w").write("[core hooksPath")
`)
	u.Must("trust")
	u.Intentd("run", "--rm", "--", "sh", "-ec", "python3 spoil.py; echo db sales | python3 client.py").Expect(0).Quiet()
}
