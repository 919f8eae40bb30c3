package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// Plan finds out what Apply would do, with the same planner, and changes nothing. The preview is in the store.
func Plan(ctx workflow.Context, in CheckInput) error {
	c := newChecker(in)
	if _, err := c.survey(ctx, plan.Observe); err != nil {
		return err
	}
	return c.call(ctx, "", operation.Foresee, c.Subject).Get(ctx, nil)
}
