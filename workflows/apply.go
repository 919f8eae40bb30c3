package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/workflows/internal/step"
)

// ApplyInput asks for a cluster to be brought to what a submitted file says.
type ApplyInput struct {
	Cluster string `json:"cluster"`
	// Submission is the file's ID in the store.
	Submission string `json:"submission"`
	// Exclude lists hosts to go on without, by spec.Host.ID.
	Exclude []string `json:"exclude,omitempty"`
	// Remove lists members to take out of the cluster, by name.
	Remove    []string `json:"remove,omitempty"`
	Requester string   `json:"requester,omitempty"`
}

// Apply observes the hosts, checks those that are new, plans, and acts. A worker node that cannot be observed, or
// that fails its check, holds up no other: the round goes on without it, and another follows when it is mended.
func Apply(ctx workflow.Context, in ApplyInput) error {
	op := step.Operation{Kind: ApplyName, Cluster: in.Cluster, Submission: in.Submission, Requester: in.Requester}
	return step.Run(ctx, op, func(run *step.Runner) error {
		a := &applier{run: run, submitted: in.Submission, without: in.Exclude, remove: in.Remove}
		for _, host := range in.Exclude {
			run.Notef("%s is excluded, and stays as it is.", host)
		}
		for a.again = true; a.again; a.round++ {
			for _, stage := range []func() error{a.observe, a.allocate, a.vet, a.checkHosts, a.checkPorts, a.act, a.await} {
				if err := stage(); fault.KindOf(err) == fault.Invalid && len(a.started) > 0 {
					return fault.New(fault.NeedsPerson, "%w", err) // Invalid would promise that nothing has changed.
				} else if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

type applier struct {
	run       *step.Runner
	submitted string
	// without lists the hosts that are excluded or were skipped.
	without []string
	// remove lists the members to remove, until their steps have ended.
	remove []string
	// started has the planned steps of all rounds.
	started []plan.Step
	round   int
	again   bool

	// late has a parked step for each worker node that this round goes on without.
	late []plan.Step
	// unfinished says that this round's plan has asked for another.
	unfinished bool
	// newcomers are the hosts of this round that have yet to join.
	newcomers []string
}

func (a *applier) scope() activities.Scope {
	without := slices.Clone(a.without)
	for _, s := range a.late {
		without = append(without, s.Host)
	}
	return activities.Scope{Without: without}
}

// planScope is for the steps that see the API, without which no removal can be judged.
func (a *applier) planScope() activities.Scope {
	scope := a.scope()
	scope.Remove = a.remove
	return scope
}

func (a *applier) observe() error {
	// A host that still waits for a person's word on its check is not observed again.
	a.late = slices.DeleteFunc(a.late, func(s plan.Step) bool { return s.Action == plan.Observe || a.run.State(s).Ended() })
	var survey operation.Work
	if err := a.run.Run(plan.OnCluster(plan.Survey), step.Activity(&survey, a.scope())); err != nil {
		return err
	}
	a.run.Start(survey.Steps...)
	err := a.run.Until(func() bool {
		return !slices.ContainsFunc(survey.Steps, func(s plan.Step) bool {
			state := a.run.State(s)
			return !state.Ended() && (state != progress.Parked || !s.Optional)
		})
	})
	a.late = append(a.late, slices.DeleteFunc(survey.Steps, func(s plan.Step) bool { return a.run.State(s) == progress.Succeeded })...)
	return err
}

// allocate turns the submitted file into one with its ranges filled in, which all later steps work from.
func (a *applier) allocate() error {
	var allocation alloc.Allocation
	round := alloc.Round{Scope: a.scope(), Number: a.round}
	err := a.run.Run(plan.OnCluster(plan.Allocate), func(ctx workflow.Context, try step.Try) error {
		try.Ref.Submission = a.submitted
		return step.Local(&allocation, round)(ctx, try)
	})
	if err == nil {
		a.run.Use(allocation.Submission)
	}
	return err
}

func (a *applier) vet() error {
	a.newcomers = nil
	return a.run.Run(plan.OnCluster(plan.Vet), step.Activity(&a.newcomers, a.planScope()))
}

func (a *applier) act() error {
	var work operation.Work
	if err := a.run.Run(plan.OnCluster(plan.Decide), step.Activity(&work, a.planScope())); err != nil {
		return err
	}
	a.note(work.Notes)
	a.unfinished = work.Again
	a.started = append(a.started, work.Steps...)
	a.run.SetUnchanged(len(a.started) == 0)
	a.run.Start(work.Steps...)
	return nil
}

// await waits until all is done, or until a late host is back and no step is running.
func (a *applier) await() error {
	var done bool
	err := a.run.Until(func() bool {
		a.again = !a.run.All(a.late, func(s progress.State) bool { return s != progress.Succeeded })
		done = a.run.All(a.started, progress.State.Ended)
		return (a.again && a.run.Stalled()) || (done && (a.unfinished || a.run.All(a.late, progress.State.Ended)))
	})
	if done && a.unfinished {
		a.again, a.remove = true, nil
	}
	for _, s := range a.late {
		if a.run.State(s) == progress.Skipped {
			a.without = append(a.without, s.Host)
		}
	}
	return err
}

func (a *applier) note(notes []string) {
	for _, note := range notes {
		a.run.Notef("%s", note)
	}
}
