package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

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
	Exclude   []string `json:"exclude,omitempty"`
	Requester string   `json:"requester,omitempty"`
}

// Apply observes the hosts, plans, and acts. A worker node that cannot be observed holds up no other:
// the round goes on without it, and another follows when it is back.
func Apply(ctx workflow.Context, in ApplyInput) error {
	op := step.Operation{Kind: ApplyName, Cluster: in.Cluster, Submission: in.Submission, Requester: in.Requester}
	return step.Run(ctx, op, func(run *step.Runner) error {
		a := &applier{run: run, without: in.Exclude}
		for _, host := range in.Exclude {
			run.Notef("%s is excluded, and stays as it is.", host)
		}
		for {
			late, err := a.observe()
			if err != nil {
				return err
			}
			if err := a.planAndStart(late); err != nil {
				return err
			}
			if again, err := a.await(late); !again {
				return err
			}
		}
	})
}

type applier struct {
	run *step.Runner
	// without lists the hosts that are excluded or were skipped.
	without []string
	// started has the steps of all rounds.
	started []plan.Step
}

// observe gathers facts, and returns the steps of the worker nodes that are parked instead.
func (a *applier) observe() (late []plan.Step, err error) {
	var survey operation.Work
	if err := a.run.Ask(plan.OnCluster(plan.Survey), operation.Scope{Without: a.without}, &survey); err != nil {
		return nil, err
	}
	a.run.Start(survey.Steps...)
	err = a.run.Until(func() bool {
		return !slices.ContainsFunc(survey.Steps, func(s plan.Step) bool {
			state := a.run.State(s)
			return !state.Ended() && (state != progress.Parked || !s.Optional)
		})
	})
	return slices.DeleteFunc(survey.Steps, func(s plan.Step) bool { return a.run.State(s) == progress.Succeeded }), err
}

func (a *applier) planAndStart(late []plan.Step) error {
	scope := operation.Scope{Without: slices.Clone(a.without)}
	for _, s := range late {
		scope.Without = append(scope.Without, s.Host)
	}
	var work operation.Work
	err := a.run.Ask(plan.OnCluster(plan.Decide), scope, &work)
	if len(a.started) > 0 && fault.KindOf(err) == fault.Invalid {
		// Invalid would promise that nothing has changed.
		return fault.New(fault.NeedsPerson, "%w", err)
	}
	for _, note := range work.Notes {
		a.run.Notef("%s", note)
	}
	a.started = append(a.started, work.Steps...)
	a.run.SetUnchanged(err == nil && len(a.started) == 0)
	a.run.Start(work.Steps...)
	return err
}

// await waits until all is done, or until a late host is back and no step is running.
func (a *applier) await(late []plan.Step) (back bool, err error) {
	err = a.run.Until(func() bool {
		back = !a.run.All(late, func(s progress.State) bool { return s != progress.Succeeded })
		return (back && a.run.Stalled()) || (a.run.All(late, progress.State.Ended) && a.run.All(a.started, progress.State.Ended))
	})
	for _, s := range late {
		if a.run.State(s) == progress.Skipped {
			a.without = append(a.without, s.Host)
		}
	}
	return back && err == nil, err
}
