// Package worker registers Slipway's workflows and activities, and runs them.
package worker

import (
	"context"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/activities/check"
	"github.com/slipway-k8s/slipway/activities/container"
	"github.com/slipway-k8s/slipway/activities/host"
	"github.com/slipway-k8s/slipway/activities/kube"
	"github.com/slipway-k8s/slipway/activities/kubeadm"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/activities/remove"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/store"
	"github.com/slipway-k8s/slipway/workflows"
)

// Config is what a worker needs.
type Config struct {
	Client client.Client
	Store  *store.Store
	// CacheDir keeps downloaded programs.
	CacheDir string
	// Ready is called once the worker polls.
	Ready func()
}

// Run serves the task queue until ctx ends. Steps that are cut off then go on with the next worker.
func Run(ctx context.Context, cfg Config) error {
	pool := remote.NewPool()
	defer pool.Close()

	failed := make(chan error, 1)
	w := worker.New(cfg.Client, workflows.TaskQueue, worker.Options{
		MaxConcurrentActivityTaskPollers: 8,
		MaxConcurrentWorkflowTaskPollers: 4,
		// Heartbeats carry progress one way and cancellation the other.
		MaxHeartbeatThrottleInterval: activities.BeatInterval,
		// Until this has passed, tasks and queries still go to a worker that has died.
		StickyScheduleToStartTimeout: time.Second,
		WorkerStopTimeout:            time.Second,
		OnFatalError:                 func(err error) { failed <- err },
	})
	workflows.Register(w)
	registry := activities.Registry{ActivityRegistry: w, Env: activities.NewEnv(cfg.Store, pool, cfg.CacheDir)}
	for _, register := range []func(activities.Registry){
		operation.Register, alloc.Register, check.Register, host.Register, container.Register, kubeadm.Register, kube.Register, remove.Register,
	} {
		register(registry)
	}

	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	cfg.Ready()
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}
