// Package operation holds the activities that keep an operation's record, and those that plan its steps.
package operation

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/pkg/store"
)

// The names of the activities that are not steps.
const (
	// Begin takes a Beginning, and returns the operation's epoch.
	Begin = "begin"
	// End takes an Ending.
	End = "end"
)

// Beginning describes an operation that is about to become a cluster's only writer.
type Beginning struct {
	Cluster   string    `json:"cluster"`
	Kind      string    `json:"kind"`
	Requester string    `json:"requester"`
	At        time.Time `json:"at"`
}

// Ending says how an operation ended.
type Ending struct {
	Cluster string         `json:"cluster"`
	Epoch   int64          `json:"epoch"`
	State   progress.State `json:"state"`
	Message string         `json:"message,omitempty"`
	At      time.Time      `json:"at"`
}

// Register registers the package's activities.
func Register(r activities.Registry) {
	s := r.Env.Store
	r.RegisterActivityWithOptions(func(ctx context.Context, b Beginning) (int64, error) {
		run := activity.GetInfo(ctx).WorkflowExecution.RunID
		return s.Begin(ctx, store.Operation{Cluster: b.Cluster, Run: run, Kind: b.Kind, Requester: b.Requester, Started: b.At})
	}, activity.RegisterOptions{Name: Begin})
	r.RegisterActivityWithOptions(func(ctx context.Context, e Ending) error {
		if err := alloc.Release(ctx, s, e.Cluster, e.Epoch); err != nil {
			return err
		}
		return s.End(ctx, e.Epoch, e.State, e.Message, e.At)
	}, activity.RegisterOptions{Name: End})

	activities.Question(r, plan.Survey, survey)
	activities.Question(r, Foresee, foresee)
	activities.Question(r, plan.Vet, vet)
	activities.Question(r, plan.Decide, decide)
	activities.Question(r, plan.Dissolve, dissolve)
	r.Step(plan.Forget, func(ctx context.Context, c *activities.Call) error { return s.Forget(ctx, c.Cluster, c.Epoch) })
}
