package step

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

// A step that keeps failing parks after its quick attempts, and goes on at the slow pace. The server
// does the retrying, so a step can stay parked for weeks without adding to the history.
var (
	quick = temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second, MaximumAttempts: 6}
	slow  = temporal.RetryPolicy{InitialInterval: 10 * time.Second, BackoffCoefficient: 1.2, MaximumInterval: time.Minute}
)

// task is a step and what has become of it.
type task struct {
	plan.Step
	work Work

	state          progress.State
	started, ended time.Time
	err            *fault.Error
	activity       string
	// order is what a person has asked of a parked task: Retry, Skip or nothing.
	order string
}

func (t *task) open() bool { return t.state == progress.Running || t.state == progress.Parked }

// retrying reports whether the task is parked on an error that may pass by itself.
func (t *task) retrying() bool { return t.state == progress.Parked && t.err.Kind == fault.Transient }

// run takes a task from Running to its end.
func (r *Runner) run(ctx workflow.Context, t *task) {
	for t.open() {
		if t.state == progress.Running {
			r.attempt(ctx, t, quick, func() bool { return r.stopNow })
		} else {
			r.rest(ctx, t)
		}
		if !t.open() {
			t.ended = workflow.Now(ctx)
		}
		r.dispatch()
	}
}

// rest keeps a parked task until something happens to it.
func (r *Runner) rest(ctx workflow.Context, t *task) {
	disturbed := func() bool { return r.stop != nil || t.order != "" }
	selfDriven := func() bool { return t.retrying() && !r.paused }
	_ = workflow.Await(ctx, func() bool { return disturbed() || selfDriven() })
	switch order := t.order; {
	case r.stop != nil:
		t.state = progress.Aborted
	case order == Skip:
		t.state = progress.Skipped
		r.Notef("%s was skipped, with the steps that need it.", t.ID)
	case order == Retry:
		t.state, t.order = progress.Running, ""
	default:
		r.attempt(ctx, t, slow, func() bool { return disturbed() || r.paused })
	}
}

// attempt runs the task's work under a policy until it ends or is interrupted, and sorts the outcome.
func (r *Runner) attempt(ctx workflow.Context, t *task, policy temporal.RetryPolicy, interrupted func() bool) {
	r.ref.Try++
	try := Try{Step: t.Step, Ref: r.ref, Policy: policy}
	try.Ref.Step, try.Ref.Host = t.ID, t.Host
	t.activity = try.id()
	defer func() { t.activity = "" }()

	scoped, cancel := workflow.WithCancel(ctx)
	defer cancel()
	future, outcome := workflow.NewFuture(ctx)
	workflow.Go(scoped, func(ctx workflow.Context) { outcome.SetError(t.work(ctx, try)) })
	_ = workflow.Await(ctx, func() bool { return future.IsReady() || interrupted() })
	cut := !future.IsReady()
	if cut {
		cancel()
	}

	switch err := future.Get(ctx, nil); {
	case err == nil:
		t.state, t.err = progress.Succeeded, nil
	case cut && t.state == progress.Parked:
	case cut:
		t.state = progress.Aborted
	default:
		t.state, t.err = progress.Parked, activities.Explain(err)
		if t.err.Kind == fault.Invalid || t.err.Kind == fault.Superseded {
			t.state = progress.Failed
			r.halt(t.err)
		}
	}
}
