package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/check"
	"github.com/slipway-k8s/slipway/activities/host"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// CheckInput asks for a check, on a person's behalf or as the child of an operation.
type CheckInput struct {
	activities.Ref
	check.Subject
	// Observed says that the operation has just gathered the facts.
	Observed bool `json:"observed,omitempty"`
	// Full checks the ports of every pair of hosts, however many there are.
	Full bool `json:"full,omitempty"`
}

// CheckHosts finds out whether hosts are fit for their cluster. The whole report is in the store.
func CheckHosts(ctx workflow.Context, in CheckInput) (verdict check.Verdict, err error) {
	c := newChecker(in)
	hosts, err := c.survey(ctx, plan.Observe)
	if err != nil {
		return verdict, err
	}
	c.each(ctx, c.answering(hosts), plan.Measure)
	err = c.call(ctx, "", check.JudgeHosts, c.Subject).Get(ctx, &verdict)
	return verdict, err
}

// CheckPorts finds out whether the paths that a cluster needs are open. The whole report is in the store.
func CheckPorts(ctx workflow.Context, in CheckInput) (verdict check.Verdict, err error) {
	c := newChecker(in)
	observe := host.ObserveBriefly
	if in.Writes() {
		observe = plan.Observe // The operation goes on to plan from these facts.
	}
	if _, err := c.survey(ctx, observe); err != nil {
		return verdict, err
	}
	// A second round makes up for listeners that expired while no worker ran, and measures a small MTU.
	if verdict, err = c.portRound(ctx, false); err == nil && verdict.Again {
		return c.portRound(ctx, true)
	}
	return verdict, err
}

func (c *checker) portRound(ctx workflow.Context, measure bool) (verdict check.Verdict, err error) {
	var round check.Round
	if err := c.call(ctx, "", check.PlanPorts, check.Order{Subject: c.Subject, Full: c.Full, Measure: measure}).Get(ctx, &round); err != nil {
		return verdict, err
	}
	// A cancellation only cuts the probes short: listeners must be up before they can be taken down.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	c.each(steady, round.Listeners, check.Listen, round.Nonce)
	c.each(ctx, c.answering(round.Probers), check.Probe, round.Nonce)
	c.each(steady, round.Listeners, check.Collect, round.Nonce)
	err = c.call(ctx, "", check.JudgePorts, check.Close{Nonce: round.Nonce, Failed: c.Failed}).Get(ctx, &verdict)
	return verdict, err
}

// checker runs the stages of a check. A host on which one fails does not park: that is a finding.
type checker struct{ CheckInput }

func newChecker(in CheckInput) *checker {
	in.Failed = map[string]string{}
	return &checker{in}
}

// survey returns the hosts, and gathers their facts unless those are fresh.
func (c *checker) survey(ctx workflow.Context, observe plan.Action) (hosts []string, err error) {
	var work operation.Work
	if err := c.call(ctx, "", plan.Survey, c.Subject.Scope).Get(ctx, &work); err != nil {
		return nil, err
	}
	for _, s := range work.Steps {
		hosts = append(hosts, s.Host)
	}
	if !c.Observed {
		c.each(ctx, hosts, observe)
	}
	return hosts, ctx.Err()
}

func (c *checker) answering(hosts []string) (up []string) {
	for _, id := range hosts {
		if c.Failed[id] == "" {
			up = append(up, id)
		}
	}
	return up
}

// each runs one stage on many hosts at once, and notes those on which it fails.
func (c *checker) each(ctx workflow.Context, hosts []string, stage plan.Action, args ...any) {
	const maxRunning, maxMessage = 64, 600
	selector, running := workflow.NewSelector(ctx), 0
	for _, id := range hosts {
		if running == maxRunning {
			selector.Select(ctx)
		}
		running++
		selector.AddFuture(c.call(ctx, id, stage, args...), func(f workflow.Future) {
			running--
			if err := f.Get(ctx, nil); err != nil && c.Failed[id] == "" {
				message := activities.Explain(err).Error()
				c.Failed[id] = message[:min(len(message), maxMessage)]
			}
		})
	}
	for running > 0 {
		selector.Select(ctx)
	}
}

func (c *checker) call(ctx workflow.Context, id string, action plan.Action, args ...any) workflow.Future {
	s := plan.OnCluster(action)
	if id != "" {
		s = plan.OnHost(id, action)
	}
	ref := c.Ref
	ref.Step, ref.Host, ref.Cleanup = s.ID, id, action == check.Collect
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             s.ID,
		StartToCloseTimeout: time.Hour,
		HeartbeatTimeout:    activities.HeartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumAttempts: 3},
	}), string(action), append([]any{ref}, args...)...)
}
