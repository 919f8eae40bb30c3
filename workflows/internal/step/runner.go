// Package step runs an operation's steps. Retries, parking, signals and progress live here, so that
// workflows hold only order and policy.
package step

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

// StatusQuery is the query that an operation answers with its progress.Operation.
const StatusQuery = "status"

// maxRunning bounds the SSH sessions and transfers of one operation.
const maxRunning = 64

// grace is how long running steps get to finish once the operation must stop. Without a limit, one that keeps
// failing would go through all its attempts. A command that is running on a host is awaited in any case.
const grace = 30 * time.Second

// errAborted ends a runbook that a person has stopped.
var errAborted = errors.New("aborted")

// Operation says what is to be run, and for whom.
type Operation struct {
	Kind, Cluster, Submission, Requester string
}

// Runner runs the steps of one operation, each as soon as those that it needs have succeeded.
type Runner struct {
	ctx    workflow.Context
	ref    activities.Ref
	status progress.Operation
	tasks  []*task
	byID   map[string]*task

	paused bool
	// stop is why no more steps are started: errAborted, or the error of a step that failed for good.
	stop    error
	stopNow bool
}

// Run makes op its cluster's only writer, runs the runbook, and records how it ended.
func Run(ctx workflow.Context, op Operation, runbook func(*Runner) error) error {
	// Temporal's Cancel means abort, which lets running steps finish.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	r := &Runner{
		ctx:    steady,
		ref:    activities.Ref{Cluster: op.Cluster, Submission: op.Submission},
		status: progress.Operation{Kind: op.Kind, Requester: op.Requester, Started: workflow.Now(ctx)},
		byID:   map[string]*task{},
	}
	if err := workflow.SetQueryHandler(ctx, StatusQuery, func() (progress.Operation, error) { return r.snapshot(), nil }); err != nil {
		return err
	}
	r.listen(ctx.Done())

	err := r.record(operation.Begin, &r.ref.Epoch,
		operation.Beginning{Cluster: op.Cluster, Kind: op.Kind, Requester: op.Requester, At: r.status.Started})
	if err != nil {
		return err
	}
	err = runbook(r)
	r.halt(errAborted) // for any step that the runbook did not wait for
	r.await(func() bool { return !slices.ContainsFunc(r.tasks, (*task).open) })
	return r.finish(err)
}

// record runs an activity that the operation cannot do without, until it succeeds.
func (r *Runner) record(name string, result, input any) error {
	ctx := workflow.WithActivityOptions(r.ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 10 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 10 * time.Second},
	})
	return workflow.ExecuteActivity(ctx, name, input).Get(ctx, result)
}

func (r *Runner) finish(err error) error {
	end := operation.Ending{Cluster: r.ref.Cluster, Epoch: r.ref.Epoch, State: progress.Succeeded, At: workflow.Now(r.ctx)}
	switch {
	case errors.Is(err, errAborted):
		end.State, end.Message = progress.Aborted, r.halfDone()
		err = temporal.NewCanceledError(end.Message)
	case err != nil:
		end.State, end.Message = progress.Failed, err.Error()
		r.status.Fault = fault.KindOf(err)
		err = temporal.NewNonRetryableApplicationError(end.Message, string(r.status.Fault), nil)
	}
	if err := r.record(operation.End, nil, end); err != nil {
		return err
	}
	r.status.State, r.status.Message, r.status.Ended = end.State, end.Message, end.At
	r.publish()
	return err
}

// Start adds steps that are plain activities, and returns at once. A step whose ID has run before runs again. One that is still open is left to go on.
func (r *Runner) Start(steps ...plan.Step) {
	for _, s := range steps {
		r.add(&task{Step: s, work: Activity(nil)})
	}
	r.dispatch()
}

// Do runs steps, and returns when all have succeeded or were skipped, or when the operation must stop.
func (r *Runner) Do(steps ...plan.Step) error {
	r.Start(steps...)
	return r.Until(func() bool { return r.All(steps, progress.State.Ended) })
}

// Go adds a step with work of its own, and returns at once.
func (r *Runner) Go(s plan.Step, work Work) {
	r.add(&task{Step: s, work: work})
	r.dispatch()
}

// Run is like Go, and waits like Do.
func (r *Runner) Run(s plan.Step, work Work) error {
	r.Go(s, work)
	return r.Until(func() bool { return r.State(s).Ended() })
}

// Use makes the steps that start from now on work from another submission.
func (r *Runner) Use(submission string) { r.ref.Submission = submission }

// Until waits for a condition. It returns an error if the operation must stop.
func (r *Runner) Until(condition func() bool) error {
	r.await(func() bool { return r.stop != nil || condition() })
	return r.stop
}

// Stalled reports whether no step is running.
func (r *Runner) Stalled() bool {
	return !slices.ContainsFunc(r.tasks, func(t *task) bool { return t.state == progress.Running })
}

// State returns the state of a step that was started.
func (r *Runner) State(s plan.Step) progress.State { return r.byID[s.ID].state }

// All reports whether the state of every one of the steps passes a test.
func (r *Runner) All(steps []plan.Step, test func(progress.State) bool) bool {
	return !slices.ContainsFunc(steps, func(s plan.Step) bool { return !test(r.State(s)) })
}

// SetUnchanged says whether the operation has found nothing to do so far.
func (r *Runner) SetUnchanged(unchanged bool) { r.status.Unchanged = unchanged }

// Notef tells people something, once.
func (r *Runner) Notef(format string, args ...any) {
	const keep = 100
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.status.Notes, note) {
		r.status.Notes = append(r.status.Notes[max(0, len(r.status.Notes)-keep):], note)
		r.publish()
	}
}

func (r *Runner) add(t *task) {
	t.state = progress.Waiting
	switch old := r.byID[t.ID]; {
	case old == nil:
		r.byID[t.ID], r.tasks = t, append(r.tasks, t)
	case old.state.Ended():
		*old = *t
	}
}

// dispatch starts every step that can run.
func (r *Runner) dispatch() {
	running := len(r.in(progress.Running))
	for i := 0; i < len(r.tasks); i++ {
		t := r.tasks[i]
		if t.state != progress.Waiting || r.stop != nil {
			continue
		}
		needs := func(test func(progress.State) bool) bool {
			return slices.ContainsFunc(t.Needs, func(id string) bool { return test(r.byID[id].state) })
		}
		switch {
		case needs(func(s progress.State) bool { return s == progress.Skipped }):
			t.state, i = progress.Skipped, -1 // A step that was added again may come before one that it needs.
		case r.paused || running >= maxRunning || needs(func(s progress.State) bool { return s != progress.Succeeded }):
		default:
			running++
			t.state, t.started = progress.Running, workflow.Now(r.ctx)
			workflow.Go(r.ctx, func(ctx workflow.Context) { r.run(ctx, t) })
		}
	}
	r.publish()
}

// halt starts no more steps, ends those that are parked, and gives the running ones a while. The first cause stands.
func (r *Runner) halt(cause error) {
	if r.stop != nil {
		return
	}
	r.stop = cause
	if len(r.in(progress.Running)) > 0 {
		workflow.Go(r.ctx, func(ctx workflow.Context) {
			_ = workflow.Sleep(ctx, grace)
			r.stopNow = true
		})
	}
}

func (r *Runner) in(state progress.State) []*task {
	return slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return t.state != state })
}

// await cannot fail, because the runner's context is never cancelled.
func (r *Runner) await(condition func() bool) { _ = workflow.Await(r.ctx, condition) }
