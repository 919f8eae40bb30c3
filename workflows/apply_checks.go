package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities/check"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/workflows/internal/step"
)

func (a *applier) checkHosts() error {
	verdict, err := a.check(plan.CheckHosts)
	if err != nil {
		return err
	}
	for _, host := range slices.Clone(a.newcomers) {
		if faults, held := verdict.Hosts[host]; held {
			s := plan.OnHost(host, plan.Preflight)
			s.Optional = true
			a.goWithout(s, step.Hold(faults+"\n"+afterCheck))
		}
	}
	var planes []plan.Step
	for _, s := range verdict.Silent {
		if s.Optional {
			a.goWithout(s, step.Activity(nil))
		} else {
			planes = append(planes, s)
		}
	}
	if err := a.run.Do(planes...); err != nil || len(planes) == 0 {
		return err
	}
	return a.checkHosts()
}

// goWithout leaves a newcomer to a later round, which begins when the step has succeeded.
func (a *applier) goWithout(s plan.Step, work step.Work) {
	a.late, a.newcomers = append(a.late, s), slices.DeleteFunc(a.newcomers, func(host string) bool { return host == s.Host })
	a.run.Go(s, work)
}

func (a *applier) checkPorts() error {
	_, err := a.check(plan.CheckPorts)
	return err
}

const afterCheck = "Mend this and retry. Or apply again with --exclude HOST, or with --waive CHECK."

// check runs a check of the newcomers as a child workflow, and parks on faults that concern the whole cluster.
func (a *applier) check(action plan.Action) (verdict check.Verdict, err error) {
	if len(a.newcomers) == 0 {
		return verdict, nil
	}
	in := CheckInput{Subject: check.Subject{Scope: a.scope(), Only: a.newcomers}, Observed: true}
	err = a.run.Run(plan.OnCluster(action), func(ctx workflow.Context, try step.Try) error {
		verdict, in.Ref = check.Verdict{}, try.Ref
		err := try.Child(ctx, &verdict, in)
		in.Observed = false // A retry comes after somebody has changed a host.
		if err != nil || verdict.Stop == "" {
			return err
		}
		return fault.New(fault.NeedsPerson, "%s", verdict.Stop).Fix(afterCheck)
	})
	a.note(verdict.Notes)
	return verdict, err
}
