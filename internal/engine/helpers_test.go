package engine

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/internal/home"
)

// patience only keeps a broken test from hanging.
const patience = 2 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !done() {
		if pause(ctx) != nil {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// newHome returns a state directory whose engine stops with the test.
func newHome(t *testing.T) home.Dir {
	dir := home.Dir(filepath.Join(t.TempDir(), "odd ?#%41 name"))
	t.Cleanup(func() {
		if err := Stop(context.Background(), dir); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			for _, p := range []process{serverOf(dir), workerOf(dir)} {
				t.Logf("%s:\n%s", p.logPath(), tailLog(p.logPath(), 0))
			}
		}
	})
	// Ports of its own keep the test away from the developer's engine, and other tests'.
	must(t, os.MkdirAll(dir.Run(), 0o700))
	must(t, os.WriteFile(serverOf(dir).statePath(), []byte(`{"address": "127.0.0.1:0", "ui": "http://127.0.0.1:0"}`), 0o600))
	return dir
}

func start(t *testing.T, dir home.Dir) Status {
	t.Helper()
	s, err := Start(t.Context(), dir)
	must(t, err)
	if !s.Running || len(s.PIDs) != 2 {
		t.Fatalf("Start returned %+v", s)
	}
	return s
}

func inspect(t *testing.T, dir home.Dir) Status {
	t.Helper()
	s, err := Inspect(dir)
	must(t, err)
	return s
}

// command runs the test binary as slipway.
func command(t *testing.T, dir home.Dir, name string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, name)
	cmd.Env = append(os.Environ(), home.Env+"="+string(dir))
	return cmd
}

func kill(t *testing.T, s Status, names ...string) {
	t.Helper()
	for _, name := range names {
		pid, ok := s.PIDs[name]
		if !ok {
			t.Fatalf("no %s in %+v", name, s)
		}
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		if _, err := os.Stat("/proc/self/status"); err != nil {
			awaitExit(t, pid) // see killed
		}
	}
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	eventually(t, "the process is gone", func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) })
}

// occupy takes a port until the test ends.
func occupy(t *testing.T, address string) {
	l, err := net.Listen("tcp", strings.TrimPrefix(address, "http://"))
	must(t, err)
	t.Cleanup(func() { l.Close() })
}

func dial(t *testing.T, s Status) client.Client {
	t.Helper()
	c, err := Dial(t.Context(), s, zap.NewNop())
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// beginEcho returns the ID of a workflow that a worker has begun to run.
func beginEcho(t *testing.T, c client.Client) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue, WorkflowTaskTimeout: 2 * time.Second}, echo)
	must(t, err)
	for history := c.GetWorkflowHistory(ctx, run.GetID(), "", true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); history.HasNext(); {
		event, err := history.Next()
		must(t, err)
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED {
			break
		}
	}
	return run.GetID()
}

func finishEcho(t *testing.T, c client.Client, id string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, c.SignalWorkflow(ctx, id, "", "word", "hello"))
	var got string
	must(t, c.GetWorkflow(ctx, id, "").Get(ctx, &got))
	if got != "hello" {
		t.Errorf("the workflow returned %q", got)
	}
}
