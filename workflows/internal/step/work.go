package step

import (
	"fmt"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// attemptTimeout is only a backstop: jobs, transfers and connections have tighter limits of their own.
const attemptTimeout = 3 * time.Hour

// Try is one go at a step, within which Temporal retries by the policy.
type Try struct {
	plan.Step
	Ref    activities.Ref
	Policy temporal.RetryPolicy
}

func (t Try) id() string { return fmt.Sprintf("%s#%d", t.ID, t.Ref.Try) }

func (t Try) title() string {
	if t.Host == "" {
		return t.Summary()
	}
	return t.Host + ": " + t.Summary()
}

// Work is what a step does. It returns when its context is cancelled.
type Work func(workflow.Context, Try) error

// Activity is the work of the activity that is named after the step's action. The result may be nil.
func Activity(result any, args ...any) Work {
	return func(ctx workflow.Context, t Try) error {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			ActivityID:          t.id(),
			Summary:             t.title(),
			StartToCloseTimeout: attemptTimeout,
			HeartbeatTimeout:    activities.HeartbeatTimeout,
			WaitForCancellation: true,
			RetryPolicy:         &t.Policy,
		})
		return workflow.ExecuteActivity(ctx, string(t.Action), append([]any{t.Ref}, args...)...).Get(ctx, result)
	}
}

// Local is the same for a local activity, which touches only the store.
func Local(result, arg any) Work {
	return func(ctx workflow.Context, t Try) error {
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
			Summary: t.title(), StartToCloseTimeout: time.Minute, RetryPolicy: &t.Policy,
		})
		return workflow.ExecuteLocalActivity(ctx, string(t.Action), t.Ref, arg).Get(ctx, result)
	}
}

// Child runs the workflow that is named after the step's action. It gets to clean up even if its parent is terminated.
func (t Try) Child(ctx workflow.Context, result, input any) error {
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          fmt.Sprintf("%s/%d/%s/%d", workflow.GetInfo(ctx).WorkflowExecution.ID, t.Ref.Epoch, t.Action, t.Ref.Try),
		StaticSummary:       t.title(),
		ParentClosePolicy:   enumspb.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
		WaitForCancellation: true,
		RetryPolicy:         &t.Policy,
	})
	return workflow.ExecuteChildWorkflow(ctx, string(t.Action), input).Get(ctx, result)
}

// Hold is work that parks with a message, and succeeds when a person retries it.
func Hold(message string) Work {
	held := false
	return func(workflow.Context, Try) error {
		if held {
			return nil
		}
		held = true
		return fault.New(fault.NeedsPerson, "%s", message)
	}
}
