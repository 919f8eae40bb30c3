package remote

import (
	"bytes"
	"io"
	"sync"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// sudoWatcher keeps the end of a command's standard error, and answers sudo's prompt in it. The password
// is sent only when asked for, so it cannot reach a script, and only once, so it cannot lock the account.
type sudoWatcher struct {
	target Target
	stdin  io.Writer
	fail   func(error)

	mu       sync.Mutex
	tail     []byte
	answered bool
	passed   bool
}

func (w *sudoWatcher) Write(p []byte) (int, error) {
	const keep = 8 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = append(w.tail, p...)
	if _, rest, prompted := bytes.Cut(w.tail, []byte(sudoPrompt)); prompted && !w.passed {
		w.tail = rest
		w.answer()
	}
	w.tail = w.tail[max(0, len(w.tail)-keep):]
	return len(p), nil
}

func (w *sudoWatcher) answer() {
	switch {
	case w.target.SudoPassword == "":
		w.fail(fault.New(fault.NeedsPerson, "sudo on %s wants a password from user %q", w.target, w.target.User).
			Fix("Set ssh.sudoPassword in the cluster file and apply it again."))
	case w.answered:
		w.fail(fault.New(fault.NeedsPerson, "sudo on %s refused the password of user %q", w.target, w.target.User).
			Fix("Correct ssh.sudoPassword in the cluster file and apply it again."))
	default:
		w.answered = true
		if _, err := io.WriteString(w.stdin, w.target.SudoPassword+"\n"); err != nil {
			w.fail(err)
		}
	}
}

// pass notes that the script has begun, so that nothing it prints is taken for a prompt.
func (w *sudoWatcher) pass() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passed = true
}

func (w *sudoWatcher) text() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return string(w.tail)
}
