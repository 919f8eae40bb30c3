package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/slipway-k8s/slipway/internal/home"
)

const (
	serverName = "temporal"
	workerName = "worker"

	pollInterval = 20 * time.Millisecond
	startTimeout = 90 * time.Second
	stopTimeout  = 15 * time.Second // for each of SIGTERM and SIGKILL
	maxSpawns    = 5
)

// process is the server or the worker of a state directory, running or not.
type process struct {
	dir  home.Dir
	name string
}

func serverOf(dir home.Dir) process { return process{dir, serverName} }
func workerOf(dir home.Dir) process { return process{dir, workerName} }

func (p process) statePath() string { return filepath.Join(p.dir.Run(), p.name+".json") }
func (p process) lockPath() string  { return filepath.Join(p.dir.Run(), p.name+".lock") }
func (p process) logPath() string   { return filepath.Join(p.dir.Logs(), p.name+".log") }

// lock takes the turn to start or stop the process. Each process has its own,
// so a worker can start the server while a command waits for that worker.
// Whoever needs both takes the worker's first.
func (p process) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(p.dir.Run(), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*startTimeout, errors.New("another slipway command holds it and may be suspended; resume or end that one"))
	defer cancel()
	lock := flock.New(p.lockPath(), flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("lock %s: %w", p.lockPath(), err)
	}
	return func() { lock.Close() }, nil
}

// ensure returns once the process is ready. It replaces one whose record is
// not suitable. command gets the record of the previous run, if there was one.
func (p process) ensure(ctx context.Context, command func(last record) ([]string, error), suitable func(record) bool) (state, error) {
	if s, err := p.observe(); err != nil || s.ready && suitable(s.record) {
		return s, err
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return state{}, err
	}
	defer unlock()
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fmt.Errorf("not ready after %s; read %s, then run `slipway engine stop` and try again", startTimeout, p.logPath()))
	defer cancel()

	// The process that becomes ready need not be our child: a command that was
	// killed may have left one starting. Of the two, the second one exits.
	var child *child
	for spawns := 0; ; {
		exited := child.exited() // before observing, so that it cannot have lost to one that we missed
		s, err := p.observe()
		if err != nil {
			return state{}, err
		}
		switch {
		case s.ready && (suitable(s.record) || child.is(s.pid)):
			// Our own child is the best there is, even if a rebuild has just replaced our file.
			return s, nil
		case s.ready:
			child, err = nil, p.stop(ctx)
		case s.alive, child != nil && !exited:
			err = pause(ctx)
		case child == nil, spawns < maxSpawns && lostPort(child):
			spawns++
			child, err = p.spawn(command, s.record)
		default:
			err = child.failure()
		}
		if err != nil {
			return state{}, fmt.Errorf("start the engine's %s process: %w", p.name, err)
		}
	}
}

// lostPort reports whether another program took a port between the server's
// choosing it and listening on it, as when two engines start at once.
func lostPort(c *child) bool { return strings.Contains(c.output(), syscall.EADDRINUSE.Error()) }

// stop ends the process, by force if it must, and returns once it is gone.
func (p process) stop(ctx context.Context) error {
	errSlow := fmt.Errorf("still running after %s", stopTimeout)
	try := func(sig syscall.Signal) error {
		ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout, errSlow)
		defer cancel()
		return p.signalAndWait(ctx, sig)
	}
	err := try(syscall.SIGTERM)
	if errors.Is(err, errSlow) {
		err = try(syscall.SIGKILL)
	}
	if err != nil {
		return fmt.Errorf("stop the engine's %s process: %w", p.name, err)
	}
	return nil
}

func (p process) signalAndWait(ctx context.Context, sig syscall.Signal) error {
	for signalled := 0; ; {
		s, err := p.observe()
		switch {
		case err != nil || !s.alive:
			return err
		case s.pid <= 0:
			return errors.New("it runs in another container or on another machine; stop it there")
		case s.pid != signalled:
			if err := syscall.Kill(s.pid, sig); err != nil && !errors.Is(err, syscall.ESRCH) {
				return fmt.Errorf("signal process %d: %w", s.pid, err)
			}
			signalled = s.pid
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// pause separates two looks at a lock, for which there is no event to wait on.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
