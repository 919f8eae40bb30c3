//go:build lab

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

// operator is a person at a terminal, with a state directory and an engine of their own.
type operator struct {
	home string
	// seen is all that Slipway has printed for them, but for kubeconfigs.
	seen strings.Builder
}

func newOperator(t *testing.T) *operator {
	o := &operator{home: t.TempDir()}
	t.Cleanup(func() {
		defer o.run(t, 0, "engine", "stop")
		if *recordDir != "" && !strings.Contains(t.Name(), "/") {
			o.record(t)
		}
	})
	return o
}

// owns resets a cluster when the test ends, which leaves its hosts to the next test.
func (o *operator) owns(t *testing.T, cluster string) {
	t.Cleanup(func() {
		if t.Failed() {
			logs := strings.Split(o.run(t, anyStatus, "logs", cluster).stdout, "\n")
			t.Logf("%s\n%s", o.run(t, anyStatus, "status", cluster).stdout, strings.Join(logs[max(0, len(logs)-15):], "\n"))
			o.run(t, anyStatus, "abort", cluster, "--now")
		}
		o.run(t, 0, "reset", cluster, "--confirm", cluster)
	})
}

func (o *operator) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program("slipway"), args...)
	cmd.Env = append(os.Environ(), "SLIPWAY_HOME="+o.home, "HOME="+o.home, "KUBECONFIG=", "SSH_AUTH_SOCK=")
	return cmd
}

const anyStatus = -2

type result struct{ stdout, stderr string }

// run runs slipway, and fails the test unless it ends with the wanted exit status.
func (o *operator) run(t *testing.T, want int, args ...string) result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := o.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	if o.seen.Write(stderr.Bytes()); args[0] != "kubeconfig" {
		o.seen.Write(stdout.Bytes())
	}
	if got := cmd.ProcessState.ExitCode(); got != want && want != anyStatus {
		t.Fatalf("slipway %s: exit status %d, want %d\n%s%s", strings.Join(args, " "), got, want, &stderr, &stdout)
	}
	return result{stdout.String(), stderr.String()}
}

func (o *operator) apply(t *testing.T, want int, file clusterFile, flags ...string) result {
	t.Helper()
	return o.run(t, want, append([]string{"apply", "--yes", "-f", file.save(t)}, flags...)...)
}

func decode[T any](t *testing.T, r result) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, r.stdout)
	}
	return value
}

type report struct {
	Phase     string
	Operation progress.Operation
}

func (o *operator) status(t *testing.T, cluster string) report {
	t.Helper()
	return decode[report](t, o.run(t, 0, "status", cluster, "-o", "json"))
}

func (r report) state(step string) progress.State {
	for _, s := range r.Operation.Steps {
		if s.ID == step {
			return s.State
		}
	}
	return ""
}

func (o *operator) awaitStep(t *testing.T, cluster, step string, want progress.State) {
	t.Helper()
	eventually(t, fmt.Sprint(step, " is ", want), func() error {
		r := o.status(t, cluster)
		if got := r.state(step); got != want && r.Operation.State.Ended() {
			t.Fatalf("the operation has ended (%s) before %s was %s: %s", r.Operation.State, step, want, r.Operation.Message)
		} else if got != want {
			return fmt.Errorf("it is %q", got)
		}
		return nil
	})
}

func (o *operator) awaitLog(t *testing.T, cluster, text string) {
	t.Helper()
	eventually(t, "the log says "+text, func() error {
		if !strings.Contains(o.run(t, 0, "logs", cluster).stdout, text) {
			return errors.New("it does not")
		}
		return nil
	})
}

func (o *operator) engine(t *testing.T) engine.Status {
	t.Helper()
	return decode[engine.Status](t, o.run(t, 0, "engine", "status", "-o", "json"))
}

// kill sends SIGKILL to processes of the operator's own engine.
func (o *operator) kill(t *testing.T, names ...string) {
	t.Helper()
	pids := o.engine(t).PIDs
	for _, name := range names {
		if pids[name] <= 0 {
			t.Fatalf("the engine has no %s: %v", name, pids)
		}
		if err := syscall.Kill(pids[name], syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
	}
}
