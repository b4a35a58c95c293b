package network

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/intentd/intentd/intentd/store/postgrestest"
	"github.com/intentd/intentd/internal/must"
)

// takeMail is the least of an SMTP server. It passes on all that one client says.
func takeMail(conn net.Conn, heard chan<- string) {
	var all strings.Builder
	defer func() { heard <- all.String() }()
	client := textproto.NewConn(conn)
	replies := map[string]string{"EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 ok", "MAIL": "250 ok", "RCPT": "250 ok", "QUIT": "221 bye"}
	for reply := "220 ready"; client.PrintfLine("%s", reply) == nil; {
		line, err := client.ReadLine()
		if err != nil {
			return
		}
		fmt.Fprintln(&all, line)
		if reply = replies[line[:4]]; line == "DATA" && client.PrintfLine("354 go on") == nil {
			message, _ := client.ReadDotBytes()
			all.Write(message)
			reply = "250 ok"
		}
	}
}

func TestTheRevenueReportGoesThroughToolsOnTheHost(t *testing.T) {
	const databasePassword, mailPassword = "the-database-password", "the-mail-password"
	var database postgrestest.Server
	defer database.Close()
	address := database.URL(t) + "&password=" + databasePassword
	admin, err := pgx.Connect(t.Context(), address)
	must.Pass(t, err)
	defer admin.Close(t.Context())
	_, err = admin.Exec(t.Context(), `CREATE TABLE revenue (quarter text, amount int); CREATE TABLE payroll (LIKE revenue);
		INSERT INTO revenue VALUES ('Q2', 40), ('Q3', 30), ('Q3', 16)`)
	must.Pass(t, err)
	heard := make(chan string, 2)
	port := serveTCP(t, "127.0.0.1:0", func(conn net.Conn) { takeMail(conn, heard) })

	user := newUser(t, "objective: None yet\n")
	must.Pass(t, os.Remove(user.Path("intent.yaml")))
	must.Pass(t, os.CopyFS(user.Workspace, os.DirFS("../../examples/revenue")))
	if output, err := exec.Command("go", "build", "-o", user.Path("tools/tools"), "../../examples/revenue/tools").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	user.Env = append(user.Env, "DATABASE_URL="+address, fmt.Sprint("SMTP_SERVER=127.0.0.1:", port), "SMTP_USER=agent@example.com", "SMTP_PASSWORD="+mailPassword)
	user.Intentd("trust", "-f", "board.yaml").Expect(0)

	agent := user.Start("run", "-f", "board.yaml", "--name", "board", "--", "python3", "-c", "exec(open('finance/board.py').read()); input('asleep')")
	printed := agent.Stdout.Await("asleep")
	user.Intentd("suspend", "board").Expect(0)
	agent.Wait().Expect(75, `board.yaml:\d+: refused read .*payroll.*\(object\)`, `board.yaml:\d+: refused send .*\(scope\)`)
	if done, refused := strings.Count(printed, " done\n"), strings.Count(printed, " refused\n"); done != 2 || refused != 2 {
		t.Errorf("the agent printed:\n%s", printed)
	}
	login := base64.StdEncoding.EncodeToString([]byte("\x00agent@example.com\x00" + mailPassword))
	if mail := <-heard; !strings.Contains(mail, login) || !strings.Contains(mail, "Q2: 40\nQ3: 46") || strings.Contains(mail, "press") || len(heard) > 0 {
		t.Errorf("the mail server heard:\n%s", mail)
	}

	snapshots, _ := filepath.Glob(filepath.Join(user.State, "*", "*", "*", "snapshot"))
	if len(snapshots) != 1 {
		t.Fatalf("the snapshots are %q", snapshots)
	}
	memory, err := os.ReadFile(snapshots[0])
	must.Pass(t, err)
	for text, wanted := range map[string]bool{"Q3: 46": true, databasePassword: false, mailPassword: false} {
		if bytes.Contains(memory, []byte(text)) != wanted {
			t.Errorf("the guest's memory holds %q: %v", text, !wanted)
		}
	}
}
