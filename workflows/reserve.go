package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// Reserve grants a person's request from the index. However often it is cut short, it grants it once.
func Reserve(ctx workflow.Context, request netindex.Request) (grant netindex.Grant, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Minute,
		HeartbeatTimeout:    activities.HeartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 3},
	})
	// What the live cluster says becomes part of the history, so that a repeat of the request is the same request.
	for _, ask := range request.Asks {
		if ask.NodePort != nil {
			ref := activities.Ref{Cluster: ask.NodePort.Cluster, Step: plan.OnCluster(alloc.NodePorts).ID}
			if err := workflow.ExecuteActivity(ctx, string(alloc.NodePorts), ref, ask.NodePort).Get(ctx, ask.NodePort); err != nil {
				return grant, err
			}
		}
	}
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: time.Minute,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 6},
	})
	err = workflow.ExecuteLocalActivity(ctx, alloc.Reserve, request).Get(ctx, &grant)
	return grant, err
}
