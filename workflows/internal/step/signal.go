package step

import (
	"encoding/json"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

// The signals by which people steer an operation. Each takes an Order, or nothing.
const (
	Pause  = "pause"
	Resume = "resume"
	Retry  = "retry"
	Skip   = "skip"
	Abort  = "abort"
)

// Order is a signal's argument.
type Order struct {
	// Step is the ID of the step to retry or skip.
	Step string `json:"step,omitempty"`
	// Now makes Abort interrupt running steps, once their commands on the hosts have ended.
	Now bool `json:"now,omitempty"`
}

// UnmarshalJSON also takes a step's ID as a string, which is easier to type in the Web UI. It never
// fails, since the SDK would drop the signal unseen: what it cannot read names no step, and is reported so.
func (o *Order) UnmarshalJSON(data []byte) error {
	type plain Order
	if json.Unmarshal(data, (*plain)(o)) != nil && json.Unmarshal(data, &o.Step) != nil {
		o.Step = string(data)
	}
	return nil
}

func (r *Runner) listen(cancelled workflow.ReceiveChannel) {
	for _, name := range []string{Pause, Resume, Retry, Skip, Abort} {
		workflow.Go(r.ctx, func(ctx workflow.Context) {
			for signals := workflow.GetSignalChannel(ctx, name); ; {
				var order Order
				signals.Receive(ctx, &order)
				if why := r.obey(name, order); why != "" {
					r.Notef("The signal %s at %s was dropped: %s.", name, workflow.Now(ctx).UTC().Format(time.TimeOnly+" MST"), why)
				}
				r.dispatch()
			}
		})
	}
	workflow.Go(r.ctx, func(ctx workflow.Context) {
		cancelled.Receive(ctx, nil)
		r.halt(errAborted)
	})
}

// obey acts on a signal, or says why not.
func (r *Runner) obey(name string, order Order) (why string) {
	switch {
	case name == Abort:
		r.halt(errAborted)
		r.stopNow = r.stopNow || order.Now
	case r.stop != nil:
		return "the operation is ending"
	case name == Pause && r.paused:
		return "the operation is already paused"
	case name == Resume && !r.paused:
		return "the operation is not paused"
	case name == Pause || name == Resume:
		r.paused = name == Pause
	default:
		snapshot := r.snapshot()
		ids, why := Select(&snapshot, name, order.Step)
		for _, id := range ids {
			r.byID[id].order = name
		}
		return why
	}
	return ""
}

// Select returns the IDs of the steps that Retry or Skip would act on, or why there are none.
func Select(op *progress.Operation, signal, id string) (ids []string, why string) {
	parked := op.In(progress.Parked)
	if id != "" {
		parked = slices.DeleteFunc(parked, func(s progress.Step) bool { return s.ID != id })
	}
	switch {
	case len(parked) == 0 && id != "":
		return nil, "no parked step has the ID " + id[:min(len(id), 300)]
	case len(parked) == 0:
		return nil, "no step is parked"
	case signal == Skip && len(parked) > 1:
		return nil, "several steps are parked, so name the one to skip"
	case signal == Skip && !parked[0].Optional:
		return nil, "the cluster cannot do without " + parked[0].ID
	}
	for _, s := range parked {
		ids = append(ids, s.ID)
	}
	return ids, ""
}
