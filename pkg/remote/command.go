package remote

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// Command is a bash script with its arguments. It runs as root, under "set -euo pipefail", and finds
// StateDir in $state. Neither the script nor the arguments appear on any command line.
type Command struct {
	Script string
	Args   []string
	Stdin  io.Reader
}

// ExitError is a command or job that ran and failed.
type ExitError struct {
	Status int
	// Output is the end of what it printed.
	Output string
}

func (e *ExitError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("exit status %d\n%s", e.Status, e.Output))
}

const (
	readyMark  = "slipway-is-ready"
	sudoPrompt = "slipway-sudo-prompt"

	// bootstrap is the only command line that sshd, sudo and the login shell ever see, and means the
	// same to sh, fish and csh. Once it is root it says so, and reads the script from standard input.
	bootstrap = `bash --norc -c '[ "$EUID" = 0 ] || exec sudo -H -S -p ` + sudoPrompt + ` bash --norc -c "$0"; eval "$0"' ` +
		`'echo; echo ` + readyMark + `; IFS= read -r -d "" script && eval "$script"'`

	maxOutput = 16 << 20
)

//go:embed scripts/prelude.sh
var prelude string

// Run runs a command that changes nothing, and returns its standard output. When ctx ends, Run
// returns at once. The command loses its input and output but is not killed: sshd does not signal root's.
func (h *Host) Run(ctx context.Context, cmd Command) ([]byte, error) {
	script, err := h.script(cmd.Script, cmd.Args)
	if err != nil {
		return nil, err
	}
	c, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer c.release()

	input := io.Reader(strings.NewReader(script + "\x00"))
	if cmd.Stdin != nil {
		input = io.MultiReader(input, cmd.Stdin)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	// A session cannot be interrupted: it ends when the host says so, which a dead host never does.
	type result struct {
		output []byte
		err    error
	}
	done := make(chan result, 1)
	go func() {
		output, err := h.inSession(ctx, c, input, fail)
		done <- result{output, err}
	}()
	var r result
	select {
	case r = <-done:
	case <-ctx.Done():
		c.retire()
	case <-c.life.Done():
		r.err = c.life.Err()
	}

	_, exited := errors.AsType[*ExitError](r.err)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case r.err == nil, exited:
		return r.output, r.err
	default:
		return nil, fmt.Errorf("run a command on %s: %w", h.target, c.explain(r.err))
	}
}

// inSession converses in one of the connection's sessions, as soon as one is free.
func (h *Host) inSession(ctx context.Context, c *conn, input io.Reader, fail func(error)) ([]byte, error) {
	select {
	case c.sessions <- struct{}{}:
		defer func() { <-c.sessions }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	session, err := c.client.NewSession()
	if err != nil {
		return nil, fmt.Errorf("open a session: %w", err)
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	return h.converse(session, input, fail)
}

// converse starts the bootstrap, gets past sudo and whatever the login shell prints, and sends input.
func (h *Host) converse(session *ssh.Session, input io.Reader, fail func(error)) ([]byte, error) {
	stdin, err := session.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdoutPipe, err := session.StdoutPipe()
	if err != nil {
		return nil, err
	}
	stderr := &sudoWatcher{target: h.target, stdin: stdin, fail: fail}
	session.Stderr = stderr
	if err := session.Start(bootstrap); err != nil {
		return nil, err
	}

	stdout := bufio.NewReader(io.LimitReader(stdoutPipe, maxOutput))
	greeting, ready := skipTo(stdout, readyMark+"\n")
	if ready {
		stderr.pass()
		go send(stdin, input, fail)
	}
	output, err := io.ReadAll(stdout)
	if err != nil {
		return nil, err
	}
	if extra, _ := stdoutPipe.Read(make([]byte, 1)); extra > 0 {
		return nil, fmt.Errorf("it printed more than %d MiB", maxOutput>>20)
	}

	err = session.Wait()
	exit, exited := errors.AsType[*ssh.ExitError](err)
	switch {
	case !ready && (exited || err == nil):
		return nil, fault.New(fault.NeedsPerson, "user %q cannot run bash as root: %s", h.target.User, lastLines(greeting+stderr.text())).
			Fix("The host needs bash, and the user must be root or have sudo without requiretty.")
	case exited:
		return output, &ExitError{Status: exit.ExitStatus(), Output: lastLines(stderr.text())}
	default:
		return output, err
	}
}

// send fails the command if input cannot be read. A failed write only means that the script has ended.
func send(stdin io.WriteCloser, input io.Reader, fail func(error)) {
	for buffer := make([]byte, 128<<10); ; {
		n, err := input.Read(buffer)
		if _, err := stdin.Write(buffer[:n]); err != nil {
			return
		}
		if errors.Is(err, io.EOF) {
			_ = stdin.Close()
			return
		}
		if err != nil {
			fail(fmt.Errorf("read the command's input: %w", err))
			return
		}
	}
}

// skipTo reads up to and including a line that equals mark.
func skipTo(r *bufio.Reader, mark string) (skipped string, found bool) {
	var before strings.Builder
	for {
		line, err := r.ReadString('\n')
		if line == mark {
			return before.String(), true
		}
		before.WriteString(line)
		if err != nil {
			return before.String(), false
		}
	}
}

func (h *Host) script(body string, args []string) (string, error) {
	script := fmt.Sprintf("state=%s\nset -- %s\n%s\n%s", quote(h.pool.stateDir), quote(args...), prelude, body)
	if strings.ContainsRune(script, 0) {
		return "", fault.New(fault.NeedsPerson, "a command's argument holds a NUL byte")
	}
	return script, nil
}

// quote writes words so that bash reads each back as it is.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// lastLines returns as much of the end of text as a message has room for.
func lastLines(text string) string {
	const maxLines, maxBytes = 12, 2000
	lines := strings.Split(strings.TrimSpace(text), "\n")
	text = strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
	return strings.ToValidUTF8(text[max(0, len(text)-maxBytes):], "")
}
