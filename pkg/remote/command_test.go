package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func TestArgumentsStayText(t *testing.T) {
	args := []string{
		"", " ", "two words", "it's", `"`, `'\''`, `\`, "$HOME", "${x:-y}", "$(echo no)", "`echo no`", "a;b|c&d", "*", "/e[t]c", "~",
		"{a,b}", "!!", "#", "-n", "%s", "line\nline\n", "\r\t", "\x01\x7f", "héllo", "\xff\xc3", readyMark, strings.Repeat("long", 50_000),
	}
	h := newServer(t, "SetEnv LC_ALL=C.UTF-8").host(t)
	output, err := h.Run(t.Context(), Command{Script: `printf '%s\0' "$@"`, Args: args})
	ok(t, err)
	if got := strings.Split(string(output), "\x00"); !slices.Equal(got, append(args, "")) {
		t.Errorf("got %.40q, want %.40q", got, args)
	}

	_, err = h.Run(t.Context(), Command{Args: []string{"a\x00b"}})
	wantFault(t, err, fault.NeedsPerson, "NUL")
}

func TestArgumentsAreOnNoCommandLine(t *testing.T) {
	secret := rand.Text()
	output, err := newServer(t).host(t).Run(t.Context(), Command{Script: `cat /proc/$$/cmdline; env`, Args: []string{secret}})
	ok(t, err)
	if text := string(output); strings.Contains(text, secret) || strings.Contains(text, "cmdline") || !strings.Contains(text, readyMark) {
		t.Errorf("the command line and environment are %q", text)
	}
}

func TestLoginProfileDoesNotReachTheScript(t *testing.T) {
	s := newServer(t)
	write(t, s.path(".bashrc"), "printf 'Welcome, with no newline'; umask 077; export LC_ALL=C.UTF-8", 0o644)
	output, err := s.host(t).Run(t.Context(), Command{Script: `echo "$(umask) $PWD $LC_ALL $EUID"`})
	ok(t, err)
	if want := "0022 / C 0\n"; string(output) != want {
		t.Errorf("got %q, want %q", output, want)
	}
}

func TestInputArrivesWhole(t *testing.T) {
	h, input := newServer(t).host(t), make([]byte, 5<<20)
	must(rand.Read(input))
	output, err := h.Run(t.Context(), Command{Script: "cat", Stdin: bytes.NewReader(input)})
	if err != nil || !bytes.Equal(output, input) {
		t.Errorf("got %d bytes (%v), want the %d that were sent", len(output), err, len(input))
	}

	// A script need not read it.
	_, err = h.Run(t.Context(), Command{Script: "true", Stdin: bytes.NewReader(input)})
	ok(t, err)
}

func TestBrokenInputIsNotTakenForItsEnd(t *testing.T) {
	broken := errors.New("bad sector")
	input := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken))
	if _, err := newServer(t).host(t).Run(t.Context(), Command{Script: "cat", Stdin: input}); !errors.Is(err, broken) {
		t.Errorf("got %v, want %v", err, broken)
	}
}

func TestFailure(t *testing.T) {
	h := newServer(t).host(t)
	for _, test := range []struct {
		script, output string
		want           ExitError
	}{
		{"echo out; die why 7", "out\n", ExitError{7, "why"}},
		{"false | true; echo unreached", "", ExitError{1, ""}},
		{"seq 5000 >&2; exit 3", "", ExitError{3, "4989\n4990\n4991\n4992\n4993\n4994\n4995\n4996\n4997\n4998\n4999\n5000"}},
		{"die " + sudoPrompt, "", ExitError{1, sudoPrompt}},
	} {
		output, err := h.Run(t.Context(), Command{Script: test.script})
		if got, exited := errors.AsType[*ExitError](err); !exited || *got != test.want || string(output) != test.output {
			t.Errorf("%s: got %q and %v, want %q and %v", test.script, output, err, test.output, &test.want)
		}
	}
}

func TestEndlessOutputIsCutOff(t *testing.T) {
	h := newServer(t).host(t)
	_, err := h.Run(t.Context(), Command{Script: "yes"})
	wantFault(t, err, fault.Transient, "more than 16 MiB")
	ok(t, ping(t, h))
}

func TestCancelledCommandsHoldUpNoOthers(t *testing.T) {
	h := newServer(t).host(t)
	bystander := hang(t.Context(), t, h)
	for range 11 { // one more than sshd has sessions for
		ctx, cancel := context.WithCancel(t.Context())
		result := hang(ctx, t, h)
		cancel()
		if err := await(t, result); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want %v", err, context.Canceled)
		}
	}
	h.pool.Close()
	wantFault(t, await(t, bystander), fault.Transient, "pool is closed")
}

// sudo stands in for the real one: it asks in the same way, but leaves the user as it is.
const sudo = `#!/bin/sh
prompt=$4
shift 4
for try in 1 2 3; do
  printf %s "$prompt" >&2
  IFS= read -r answer || exit 1
  [ "$answer" != '` + password + `' ] || exec "$@"
  echo 'Sorry, try again.' >&2
done
exit 1
`

func TestSudo(t *testing.T) {
	for name, test := range map[string]struct{ sudo, password, refusal string }{
		"password":           {sudo, password, ""},
		"password not asked": {"#!/bin/sh\nshift 4\nexec \"$@\"", password, ""},
		"wrong password":     {sudo, "mistyped", "refused the password"},
		"no password":        {sudo, "", "wants a password"},
		"not allowed":        {"#!/bin/sh\necho 'not in the sudoers file' >&2\nexit 1", password, "as root: not in the sudoers file"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, `ForceCommand PATH=$HOME:$PATH; eval "$SSH_ORIGINAL_COMMAND"`)
			write(t, filepath.Join(s.dir, "sudo"), test.sudo, 0o755)
			target := s.target()
			target.User, target.SudoPassword = "admin", test.password
			output, err := newPool(t).Host(target, &memoryPins{}).Run(t.Context(), Command{Script: "cat", Stdin: strings.NewReader("input")})
			if test.refusal != "" {
				wantFault(t, err, fault.NeedsPerson, test.refusal)
			} else if err != nil || string(output) != "input" {
				t.Errorf("got %q (%v), want only the input", output, err)
			}
		})
	}
}

func TestLastLinesCutsBetweenCharacters(t *testing.T) {
	if got := lastLines(strings.Repeat("€", 1000)); len(got) != 1998 || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, starting with %.4q", len(got), got)
	}
}
