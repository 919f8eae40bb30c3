//go:build linux

// Package lab runs hosts, each a systemd in namespaces of its own, around a hub with no way out.
//
// Every namespace and mount is held by a process alone, so it ends with that process. Whatever can
// outlive one is written to the state directory before it is made, so that Down always finds it.
package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/slipway-k8s/slipway/test/lab/internal/parts"
)

// Lab is the lab that belongs to one state directory, be it up or down.
type Lab struct{ dir string }

// At returns the lab whose state is in dir.
func At(dir string) Lab { return Lab{dir} }

// Dir returns the state directory.
func (l Lab) Dir() string { return l.dir }

func (l Lab) path(elem ...string) string { return filepath.Join(l.dir, filepath.Join(elem...)) }

// Options describe a new lab.
type Options struct {
	ControlPlanes, Workers int
	// ClusterFile is where the hosts' cluster file is written.
	ClusterFile string
	// Link lets the machine reach the hosts.
	Link bool
}

// Validate reports what Up would refuse, so that it can be known before a long build.
func (o Options) Validate() error {
	switch {
	case o.ClusterFile == "":
		return errors.New("say where to write the cluster file, with --spec FILE")
	case o.ControlPlanes < 1 || o.Workers < 0:
		return errors.New("--control-planes must be at least 1, and --workers at least 0")
	case o.ControlPlanes+o.Workers > maxHosts:
		return fmt.Errorf("%s has room for %d hosts, not %d", network4, maxHosts, o.ControlPlanes+o.Workers)
	}
	return nil
}

// Up boots fresh hosts, and returns once sshd answers on all. If it fails, it leaves nothing.
func (l Lab) Up(ctx context.Context, set parts.Set, opts Options) error {
	return l.locked(ctx, func() error {
		if _, err := l.running(); err == nil {
			return fmt.Errorf(`a lab is already up in %s: run "lab down" first`, l.dir)
		}
		if err := l.down(ctx); err != nil {
			return fmt.Errorf("clearing the remains of an earlier lab: %w", err)
		}
		if err := l.up(ctx, set, opts); err != nil {
			return errors.Join(err, l.down(context.WithoutCancel(ctx)))
		}
		return nil
	})
}

func (l Lab) up(ctx context.Context, set parts.Set, opts Options) error {
	id := strings.ToLower(rand.Text()[:8])
	cgroups, err := planCgroups("slipway-lab-" + id)
	if err != nil {
		return err
	}
	s := state{Hosts: opts.ControlPlanes + opts.Workers, HostRoot: set.HostRoot, Cgroups: cgroups}
	if opts.Link {
		s.Link = "lab-" + id
	}
	if err := os.Mkdir(l.dir, 0o700); err != nil {
		return err
	}
	if err := save(l.path(stateFile), s); err != nil {
		return err
	}
	if err := l.writeClusterFile(set, opts); err != nil {
		return err
	}
	login, err := l.newLogin()
	if err != nil {
		return err
	}
	if err := cgroups.create(); err != nil {
		return err
	}
	hub, err := l.startHub(ctx, set.Content)
	if err != nil {
		return err
	}
	if opts.Link {
		if err := hub.linkToMachine(ctx, s.Link, set.HostRoot); err != nil {
			return fmt.Errorf("linking the lab to this machine: %w", err)
		}
	}

	// More at once would only queue for the cores, with their time-outs running.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4 * runtime.NumCPU())
	for _, h := range l.hosts(s) {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := h.install(login); err != nil {
				return fmt.Errorf("installing %s: %w", h.name, err)
			}
			return h.boot(ctx, hub)
		})
	}
	return group.Wait()
}

// Kill pulls a host's plug. Its disk stays. A host that is off stays off.
func (l Lab) Kill(ctx context.Context, name string) error {
	return l.locked(ctx, func() error {
		h, hub, err := l.find(name)
		if err != nil {
			return err
		}
		return h.pullPlug(ctx, hub)
	})
}

// Boot powers a host on, and returns once its sshd answers. A host that is on stays on.
func (l Lab) Boot(ctx context.Context, name string) error {
	return l.locked(ctx, func() error {
		h, hub, err := l.find(name)
		if err != nil {
			return err
		}
		if systemd, err := loadProcess(h.dir); err != nil || systemd.alive() {
			return err
		}
		if err := h.pullPlug(ctx, hub); err != nil { // a host that halted by itself left its cgroups
			return err
		}
		return h.boot(ctx, hub)
	})
}

// Down stops and deletes whatever there is of a lab.
func (l Lab) Down(ctx context.Context) error {
	return l.locked(ctx, func() error { return l.down(ctx) })
}

func (l Lab) down(ctx context.Context) error {
	var s state
	if err := load(l.path(stateFile), &s); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var group errgroup.Group
	for _, h := range l.hosts(s) {
		group.Go(func() error { return h.stop(ctx) })
	}
	// The state is kept after a failure, for the next attempt.
	err := errors.Join(group.Wait(), unlinkFromMachine(ctx, s.Link), stopProcess(ctx, l.path(hubDir)), s.Cgroups.remove(ctx))
	if err != nil {
		return err
	}
	return os.RemoveAll(l.dir)
}

// locked runs f as the only command that is changing this lab.
func (l Lab) locked(ctx context.Context, f func() error) error {
	if err := os.MkdirAll(filepath.Dir(l.dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(l.dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another lab command: %w", err)
	}
	return errors.Join(f(), lock.Unlock())
}
