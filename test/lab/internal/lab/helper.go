//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

// The arguments with which the lab starts itself in new namespaces.
const (
	hubRole  = "internal-hub"
	hostRole = "internal-host"
)

// Helper returns what main must run, on the main thread, if the lab itself started this process.
func Helper(args []string) (run func() error, ok bool) {
	if len(args) != 1 {
		return nil, false
	}
	run, ok = map[string]func() error{hubRole: withOrders(serve), hostRole: withOrders(initHost)}[args[0]]
	return run, ok
}

func withOrders[T any](run func(T) error) func() error {
	return func() error {
		var orders T
		if err := json.NewDecoder(os.Stdin).Decode(&orders); err != nil {
			return fmt.Errorf("reading orders: %w", err)
		}
		return run(orders)
	}
}

// background describes a helper process that outlives the command that starts it.
type background struct {
	role       string
	namespaces uintptr
	// dir gets the process's identity and its output.
	dir string
	// prepare sets up the namespaces from outside, while the helper waits for its orders.
	prepare func(process) error
	orders  any
	// ready passes once the helper does its job.
	ready func(process) error
}

// start returns once the helper is ready. The helper gets its orders only after it is on record: if
// this command dies sooner, it reads the end of its input and exits, so none is ever lost.
func (b background) start(ctx context.Context) (process, error) {
	self, err := os.Executable()
	if err != nil {
		return process{}, err
	}
	log, err := os.Create(filepath.Join(b.dir, "log"))
	if err != nil {
		return process{}, err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(self, b.role)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: b.namespaces}
	orders, err := cmd.StdinPipe()
	if err != nil {
		return process{}, err
	}
	defer func() { _ = orders.Close() }()
	if err := cmd.Start(); err != nil {
		return process{}, fmt.Errorf("%w: the lab needs a machine or a privileged container", err)
	}
	p := process{PID: cmd.Process.Pid}
	if p.Birth, err = birth(p.PID); err != nil {
		return p, err
	}
	ctx, ended := context.WithCancelCause(ctx)
	defer ended(nil)
	go func() { ended(errors.Join(errors.New("the process ended"), cmd.Wait())) }()

	if err := save(filepath.Join(b.dir, processFile), p); err != nil {
		return p, err
	}
	if err := b.prepare(p); err != nil {
		return p, err
	}
	if err := json.NewEncoder(orders).Encode(b.orders); err != nil {
		return p, err
	}
	if err := await(ctx, func() error { return b.ready(p) }); err != nil {
		output, _ := os.ReadFile(log.Name())
		return p, fmt.Errorf("%w\n%s", err, command.Tail(string(output)))
	}
	return p, nil
}
