package manual

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

// A terminal is bash on a pty. A command that it runs may be a guest's shell, which then takes the next lines.
type terminal struct {
	t     *testing.T
	shell *harness.Process
	// seen is how much of the screen await has returned, and echo what was typed since.
	seen int
	echo string
}

const statusPrompt = `PS1=<status $?> `

var (
	hostPrompt  = regexp.MustCompile(`<status (\d+)> $`)
	guestPrompt = regexp.MustCompile(`(?m)^[#$] $`)
	controls    = regexp.MustCompile(`\r|\x1b\[[0-9;?<>]*[a-zA-Z]`)
)

func openTerminal(t *testing.T, user *harness.User) *terminal {
	keyboard, tty, err := pty.Open()
	must.Pass(t, err)
	defer tty.Close()
	cmd := user.Other("bash", "--norc", "--noediting", "+o", "history", "+H")
	cmd.Env = append(cmd.Env, statusPrompt, "TERM=dumb")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	term := &terminal{t: t, shell: user.StartCommand(cmd)}
	term.shell.Stdin = keyboard
	go io.Copy(term.shell.Stdout, keyboard)
	t.Cleanup(func() {
		if rest := term.unseen(); rest != "" && t.Failed() {
			t.Logf("a terminal was left showing:\n%s", rest)
		}
	})
	term.await(nil)
	return term
}

func (term *terminal) enter(line string) {
	term.echo = line + "\n"
	term.press(term.echo)
}

func (term *terminal) press(keys string) {
	_, err := io.WriteString(term.shell.Stdin, keys)
	must.Pass(term.t, err)
}

func (term *terminal) unseen() string { return term.shell.Stdout.String()[term.seen:] }

// await returns the output up to bash's next prompt, and the command's status. With enough, it also returns at a guest's
// prompt, but only once it accepts the output, since a refusal can come after that prompt.
func (term *terminal) await(enough func(output string) bool) (output, status string) {
	harness.Eventually(term.t, "a prompt", func() bool {
		screen := term.unseen()
		output = strings.Replace(controls.ReplaceAllString(screen, ""), term.echo, "", 1)
		done := false
		if found := hostPrompt.FindStringSubmatch(output); found != nil {
			output, status, done = strings.TrimSuffix(output, found[0]), found[1], true
		} else if enough != nil && guestPrompt.MatchString(output) {
			output = guestPrompt.ReplaceAllString(output, "")
			done = enough(output)
		}
		if done {
			term.seen, term.echo = term.seen+len(screen), ""
		}
		return done
	})
	return output, status
}
