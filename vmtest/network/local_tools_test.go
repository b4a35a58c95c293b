package network

import (
	"io"
	"os"
	"testing"

	"github.com/creack/pty"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

func TestMakeBuildsWithGccAndRunsTheResult(t *testing.T) {
	work(t, "objective: Build\nuse: c\nallow:\n  write: .\n  exec: ./hello\n", "--use c", "make -s; ./hello", "from c",
		func(user *harness.User) {
			user.Write("Makefile", "CC = gcc\nhello: hello.o\n")
			user.Write("hello.c", "int puts(const char *);\nint main(void) { puts(\"from c\"); }\n")
		})
}

func TestSQLiteKeepsAWriteAheadLogOnAShare(t *testing.T) {
	work(t, "objective: Store\nuse: shell\nallow:\n  write: .\n  exec: sqlite3\n", "",
		`sqlite3 app.db 'pragma journal_mode=wal; create table t(n); insert into t values (42)'; sqlite3 app.db 'select n from t'`,
		"wal\n42\n", func(*harness.User) {})
}

func TestVimEditsAFileInATerminal(t *testing.T) {
	typing := func(user *harness.User, args ...string) harness.Result {
		master, slave, err := pty.Open()
		must.Pass(t, err)
		defer master.Close()
		defer slave.Close()
		must.Pass(t, pty.Setsize(master, &pty.Winsize{Rows: 24, Cols: 80}))
		cmd := user.Command(args...)
		cmd.Env = append(cmd.Env, "TERM=xterm")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
		cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
		vim := user.StartCommand(cmd)
		vim.Stdin = master
		go io.Copy(vim.Stdout, master)
		vim.Stdout.Await("draft")
		vim.Say("Ctyped\x1b:wq")
		vim.Stdout.Await("saved: ")
		vim.Stdout.Await("\n")
		return vim.Wait()
	}
	workBy(t, typing, "objective: Edit\nuse: shell\nallow:\n  write: .\n  exec: vim\n", "",
		`vim notes.txt; echo "saved: $(cat notes.txt)"`, "saved: typed",
		func(user *harness.User) { must.Pass(t, os.WriteFile(user.Path("notes.txt"), []byte("draft\n"), 0o644)) })
}
