package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/workflows/internal/step"
)

// ResetInput asks for a cluster to be destroyed.
type ResetInput struct {
	Cluster   string `json:"cluster"`
	Requester string `json:"requester,omitempty"`
}

// Reset takes Kubernetes off every member. The record goes last, so a reset that was cut short can be repeated.
func Reset(ctx workflow.Context, in ResetInput) error {
	return step.Run(ctx, step.Operation{Kind: ResetName, Cluster: in.Cluster, Requester: in.Requester}, func(run *step.Runner) error {
		var work operation.Work
		if err := run.Run(plan.OnCluster(plan.Dissolve), step.Activity(&work, activities.Scope{})); err != nil {
			return err
		}
		if err := run.Do(work.Steps...); err != nil {
			return err
		}
		return run.Do(plan.OnCluster(plan.Forget))
	})
}
