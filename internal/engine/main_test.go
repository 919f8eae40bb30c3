package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/internal/home"
	"github.com/slipway-k8s/slipway/internal/logging"
)

const queue = "test"

// TestMain lets the test binary stand in for slipway, with the commands
// "worker" and "start".
func TestMain(m *testing.M) {
	commands := map[string]func(context.Context, home.Dir) error{"worker": workerMain, "start": startMain}
	run := func() error { return useBuiltServer(m) }
	if len(os.Args) == 2 && commands[os.Args[1]] != nil {
		run = func() error {
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
			defer stop()
			return commands[os.Args[1]](ctx, home.Dir(os.Getenv(home.Env)))
		}
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// useBuiltServer runs the tests with slipway-temporal first on PATH.
func useBuiltServer(m *testing.M) error {
	bin, err := filepath.Abs(cmp.Or(os.Getenv("SLIPWAY_TEST_BIN"), "../../bin"))
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(bin, serverProgram)); err != nil {
		return fmt.Errorf("%w; run `make build`, or name its directory with SLIPWAY_TEST_BIN", err)
	}
	if err := os.Setenv("PATH", bin+":"+os.Getenv("PATH")); err != nil {
		return err
	}
	m.Run()
	return nil
}

func startMain(ctx context.Context, dir home.Dir) error {
	status, err := Start(ctx, dir)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(status)
}

func workerMain(ctx context.Context, dir home.Dir) error {
	return ServeWorker(ctx, dir, logging.New(os.Stderr), func(ctx context.Context, c client.Client, ready func()) error {
		if problem, err := os.ReadFile(filepath.Join(string(dir), "problem")); err == nil {
			return fmt.Errorf("cannot work: %s", problem)
		}
		w := worker.New(c, queue, worker.Options{})
		w.RegisterWorkflow(echo)
		if err := w.Start(); err != nil {
			return err
		}
		defer w.Stop()
		ready()
		<-ctx.Done()
		return nil
	})
}

// echo waits for a signal, and returns its value.
func echo(ctx workflow.Context) (string, error) {
	var word string
	workflow.GetSignalChannel(ctx, "word").Receive(ctx, &word)
	return word, nil
}
