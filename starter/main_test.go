package starter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary run as the program, and so also as the engine's worker.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(Main())
	}
	m.Run()
}

// terminal is a working directory that is also the home and the state directory.
type terminal struct {
	*testing.T
	dir string
}

func newTerminal(t *testing.T) terminal {
	term := terminal{T: t, dir: t.TempDir()}
	t.Cleanup(func() { term.run(0, "engine", "stop") })
	return term
}

// run returns what the program has printed, and fails the test unless it ends with the wanted exit status.
func (t terminal) run(want int, args ...string) (stdout, stderr string) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin, err := filepath.Abs(cmp.Or(os.Getenv("SLIPWAY_TEST_BIN"), "../bin"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.dir, &out, &errs
	cmd.Env = []string{"SLIPWAY_HOME=" + t.dir, "HOME=" + t.dir, "PATH=" + bin, "PASSWORD=hunter2"}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	if got := cmd.ProcessState.ExitCode(); got != want {
		t.Fatalf("slipway %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), got, want, &errs, &out)
	}
	return out.String(), errs.String()
}

// says checks that the program prints text, on either stream.
func (t terminal) says(text string, want int, args ...string) {
	t.Helper()
	if stdout, stderr := t.run(want, args...); !strings.Contains(stdout+stderr, text) {
		t.Errorf("slipway %s did not say %q:\n%s%s", strings.Join(args, " "), text, stderr, stdout)
	}
}

func (t terminal) decode(value any, want int, args ...string) {
	t.Helper()
	stdout, _ := t.run(want, append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(stdout), value); err != nil {
		t.Fatalf("%v in:\n%s", err, stdout)
	}
}

func (t terminal) write(name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(t.dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
