package step

import (
	"fmt"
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

const (
	// heartbeatTimeout is how soon another worker takes over from a dead one.
	heartbeatTimeout = 10 * activities.BeatInterval
	// attemptTimeout is only a backstop: jobs, transfers and connections have tighter limits of their own.
	attemptTimeout = 3 * time.Hour
)

// task is a step and what has become of it.
type task struct {
	plan.Step
	args   []any
	result any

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

// attempt runs the task's activity under a policy until it ends or is interrupted, and sorts the outcome.
func (r *Runner) attempt(ctx workflow.Context, t *task, policy temporal.RetryPolicy, interrupted func() bool) {
	r.ref.Try++
	ref := r.ref
	ref.Step, ref.Host = t.ID, t.Host
	t.activity = fmt.Sprintf("%s#%d", t.ID, ref.Try)
	defer func() { t.activity = "" }()

	scoped, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID:          t.activity,
		Summary:             t.title(),
		StartToCloseTimeout: attemptTimeout,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &policy,
	}))
	defer cancel()
	future := workflow.ExecuteActivity(scoped, string(t.Action), append([]any{ref}, t.args...)...)
	_ = workflow.Await(ctx, func() bool { return future.IsReady() || interrupted() })
	cut := !future.IsReady()
	if cut {
		cancel()
	}

	switch err := future.Get(ctx, t.result); {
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

func (t *task) title() string {
	if t.Host == "" {
		return t.Summary()
	}
	return t.Host + ": " + t.Summary()
}
