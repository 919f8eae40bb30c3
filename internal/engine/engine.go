// Package engine runs the local engine: a slipway-temporal server and a worker
// for one state directory, in the background and on demand.
//
// Nothing supervises the two. Every command that needs them calls Start, which
// starts whatever a crash or a reboot has taken away.
package engine

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/slipway-k8s/slipway/internal/buildinfo"
	"github.com/slipway-k8s/slipway/internal/home"
)

const serverProgram = "slipway-temporal"

// Status describes a state directory's engine.
type Status struct {
	// Running says that the server and the worker are both ready.
	Running bool `json:"running"`
	// PIDs has the keys "temporal" and "worker", each while its process lives.
	PIDs map[string]int `json:"pids"`
	// Address (gRPC) and UI (a URL) are set while the server is ready.
	Address string `json:"address,omitempty"`
	UI      string `json:"ui,omitempty"`
	Home    string `json:"home"`
	Logs    string `json:"logs"`
}

// Start returns once the server and a worker of this build are ready, having
// started them if need be. Any number of processes may call it at once.
func Start(ctx context.Context, dir home.Dir) (Status, error) {
	server, err := ensureServer(ctx, dir)
	if err != nil {
		return Status{}, err
	}
	worker, err := workerOf(dir).ensure(ctx, workerCommand, func(r record) bool {
		return r.Build == buildinfo.ID() && r.Address == server.Address
	})
	if err != nil {
		return Status{}, err
	}
	return newStatus(dir, server, worker), nil
}

// Stop ends the worker and then the server, if they run. Open operations go on
// after the next Start.
func Stop(ctx context.Context, dir home.Dir) error {
	// Both locks stay held, so that no new worker appears while the server stops.
	for _, p := range []process{workerOf(dir), serverOf(dir)} {
		unlock, err := p.lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		if err := p.stop(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Inspect reports on the engine, and changes nothing.
func Inspect(dir home.Dir) (Status, error) {
	server, err := serverOf(dir).observe()
	if err != nil {
		return Status{}, err
	}
	worker, err := workerOf(dir).observe()
	if err != nil {
		return Status{}, err
	}
	return newStatus(dir, server, worker), nil
}

func newStatus(dir home.Dir, server, worker state) Status {
	s := Status{Running: server.ready && worker.ready, PIDs: map[string]int{}, Home: string(dir), Logs: dir.Logs()}
	if server.pid > 0 {
		s.PIDs[serverName] = server.pid
	}
	if worker.pid > 0 {
		s.PIDs[workerName] = worker.pid
	}
	if server.ready {
		s.Address, s.UI = server.Address, server.UI
	}
	return s
}

func ensureServer(ctx context.Context, dir home.Dir) (state, error) {
	p := serverOf(dir)
	command := func(last record) ([]string, error) {
		program, err := findServer()
		if err != nil {
			return nil, err
		}
		argv := []string{program, "-db", dir.Temporal(), "-state", p.statePath()}
		// On its previous ports, the server keeps its worker and open browser tabs.
		if _, port, err := net.SplitHostPort(last.Address); err == nil {
			argv = append(argv, "-port", port)
		}
		if ui, err := url.Parse(last.UI); err == nil && ui.Port() != "" {
			argv = append(argv, "-ui-port", ui.Port())
		}
		return argv, nil
	}
	return p.ensure(ctx, command, func(record) bool { return true })
}

// findServer prefers the server that was installed with this program.
func findServer() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return "", err
	}
	for _, name := range []string{filepath.Join(filepath.Dir(self), serverProgram), serverProgram} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither beside %s nor on PATH; install the two programs together (`make build` writes both to bin/)", serverProgram, self)
}

func workerCommand(record) ([]string, error) {
	self, err := os.Executable()
	return []string{self, "worker"}, err
}
