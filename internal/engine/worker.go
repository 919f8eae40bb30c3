package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/internal/buildinfo"
	"github.com/slipway-k8s/slipway/internal/home"
)

const upkeepInterval = 2 * time.Second

// ServeWorker makes the calling process the worker of dir, in the background or
// the foreground, and starts the server if need be. run must call ready once it
// polls, and return when its context ends. The caller ends ctx on SIGTERM.
func ServeWorker(ctx context.Context, dir home.Dir, log *zap.Logger, run func(ctx context.Context, c client.Client, ready func()) error) error {
	claim, err := workerOf(dir).claim()
	if errors.Is(err, errClaimed) {
		other, _ := workerOf(dir).observe() // it only adds detail
		return fmt.Errorf("%s already has its worker (process %d); to run one here instead, run `slipway engine stop` first", dir, other.pid)
	} else if err != nil {
		return err
	}
	defer claim.release()

	server, err := ensureServer(ctx, dir)
	if err != nil {
		return err
	}
	c, err := Dial(ctx, newStatus(dir, server, state{}), log)
	if err != nil {
		return err
	}
	defer c.Close()

	runCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	ready, tended := make(chan struct{}), make(chan error, 1)
	go func() {
		defer cancel()
		tended <- tend(runCtx, dir, claim, record{Address: server.Address, Build: buildinfo.ID()}, ready, log)
	}()
	err = run(runCtx, c, sync.OnceFunc(func() { close(ready) }))
	cancel()
	return errors.Join(<-tended, err)
}

// tend keeps the worker's state file true, and the engine's logs within bounds,
// until ctx ends. An error means that the worker must stop.
func tend(ctx context.Context, dir home.Dir, claim claim, r record, ready <-chan struct{}, log *zap.Logger) error {
	// A command that comes while the worker drains then waits, and starts another.
	defer claim.withdraw()
	for tick := time.Tick(upkeepInterval); ; {
		select {
		case <-ctx.Done():
			log.Info("stopping")
			return nil
		case <-ready:
			ready = nil
			if err := claim.announce(r); err != nil {
				return err
			}
			log.Info("ready", zap.String("address", r.Address), zap.String("build", r.Build), zap.Int("pid", os.Getpid()))
		case <-tick:
			// Nothing could find this worker any more, to stop it.
			if claim.deleted() {
				return fmt.Errorf("%s was deleted", workerOf(dir).statePath())
			}
			for _, p := range []process{serverOf(dir), workerOf(dir)} {
				if err := rotateLog(p.logPath()); err != nil {
					log.Warn("cannot rotate a log", zap.Error(err))
				}
			}
		}
	}
}
