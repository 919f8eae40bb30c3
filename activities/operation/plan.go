package operation

import (
	"context"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/pki"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// Work is the result of the activities that plan.
type Work struct {
	Steps []plan.Step `json:"steps,omitempty"`
	Notes []string    `json:"notes,omitempty"`
	// Again asks for another plan once these steps are done.
	Again bool `json:"again,omitempty"`
}

func survey(ctx context.Context, c *activities.Call, scope activities.Scope) (Work, error) {
	submission, err := c.Spec(ctx)
	if err != nil {
		return Work{}, err
	}
	return Work{Steps: plan.ForSurvey(&submission.Cluster, scope.Without)}, nil
}

// vet refuses what decide would refuse, and otherwise returns the IDs of the hosts that have yet to join.
func vet(ctx context.Context, c *activities.Call, scope activities.Scope) (newcomers []string, err error) {
	in, err := c.PlanInput(ctx, scope)
	if err != nil {
		return nil, err
	}
	if _, err := makePlan(ctx, c, in); err != nil {
		return nil, err
	}
	for _, host := range in.Spec.Hosts {
		if facts := in.Facts[host.ID()]; facts != nil && !facts.Joined && !facts.EtcdData {
			newcomers = append(newcomers, host.ID())
		}
	}
	return newcomers, nil
}

// decide plans from the facts that this operation has gathered. A plan that is not refused is accepted
// into the store, with the cluster's CAs, before any host hears of it.
func decide(ctx context.Context, c *activities.Call, scope activities.Scope) (Work, error) {
	in, err := c.PlanInput(ctx, scope)
	if err != nil {
		return Work{}, err
	}
	made, err := makePlan(ctx, c, in)
	if err != nil {
		return Work{}, err
	}
	if _, err := c.Store.EnsureSecret(ctx, c.Cluster, pki.SecretName, pki.Generate); err != nil {
		return Work{}, err
	}
	c.Logf(ctx, "planned %d steps", len(made.Steps))
	return Work{Steps: made.Steps, Notes: made.Notes, Again: made.Again}, c.Store.Accept(ctx, c.Cluster, c.Epoch, c.Submission, made.Members)
}

// makePlan adds what the API says to the planner's input. A rescue must not depend on that, so it may be missing.
func makePlan(ctx context.Context, c *activities.Call, in plan.Input) (*plan.Plan, error) {
	if in.Record.Phase.HoldsData() {
		var err error
		if in.Nodes, err = c.Nodes(ctx, in.Record.Members); err != nil {
			c.Logf(ctx, "planning without the API: %v", err)
		}
	}
	return plan.Make(in)
}

func dissolve(ctx context.Context, c *activities.Call, _ activities.Scope) (Work, error) {
	members, err := c.Store.Members(ctx, c.Cluster)
	return Work{Steps: plan.ForReset(members)}, err
}
