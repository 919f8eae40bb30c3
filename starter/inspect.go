package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/converter"

	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/pkg/store"
	"github.com/slipway-k8s/slipway/workflows"
)

// sighting is an operation as it was at one moment.
type sighting struct {
	progress.Operation
	cluster, run, identity string
	// closed says that the workflow ID is free again, which is a moment after the operation has ended.
	closed bool
	// unreadable says that the worker cannot run the workflow, as when another release has begun it.
	unreadable bool
	// busy has the IDs of the steps that are in the middle of an attempt.
	busy map[string]bool
}

// lastOperation is also how commands find out that a name means nothing.
func (a *app) lastOperation(ctx context.Context, cluster string) (store.Operation, error) {
	s, err := a.openStore(ctx)
	if err != nil {
		return store.Operation{}, err
	}
	op, err := s.LastOperation(ctx, cluster)
	if errors.Is(err, store.ErrNotFound) {
		return op, exit(exitInvalid, "There is no cluster named %q. To see those that there are, run: slipway list", cluster)
	}
	return op, err
}

// latest returns a cluster's last operation. For one that has ended it leaves the engine alone, and has no steps.
func (a *app) latest(ctx context.Context, cluster string) (*sighting, error) {
	op, err := a.lastOperation(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if op.State.Ended() {
		return recorded(op), nil
	}
	s, err := a.inspect(ctx, cluster, "")
	if notFound(err) {
		op.State, op.Message = progress.Aborted, "Temporal no longer has its workflow."
		return recorded(op), nil
	}
	return s, err
}

func recorded(op store.Operation) *sighting {
	return &sighting{cluster: op.Cluster, run: op.Run, closed: true, Operation: progress.Operation{
		Epoch: op.Epoch, Kind: op.Kind, Requester: op.Requester, State: op.State, Started: op.Started, Ended: op.Ended, Message: op.Message,
	}}
}

// inspect asks Temporal about a run, or about the cluster's latest if run is empty.
func (a *app) inspect(ctx context.Context, cluster, run string) (s *sighting, err error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	err = a.persist(ctx, func(ctx context.Context) error {
		s, err = a.sight(ctx, cluster, run)
		return err
	})
	return s, err
}

func (a *app) sight(ctx context.Context, cluster, run string) (*sighting, error) {
	described, err := a.temporal.DescribeWorkflow(ctx, workflows.ID(cluster), run)
	if err != nil {
		return nil, err
	}
	description := described.RawResponse
	info := description.GetWorkflowExecutionInfo()
	s := &sighting{cluster: cluster, run: info.GetExecution().GetRunId(), busy: map[string]bool{}}
	s.closed = info.GetStatus() != enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING
	if memo := info.GetMemo().GetFields()[identityMemo]; memo != nil {
		_ = converter.GetDefaultDataConverter().FromPayload(memo, &s.identity) // Another program's memo matches no request.
	}

	outline := progress.Operation{Kind: info.GetType().GetName(), Requester: "somebody", Started: info.GetStartTime().AsTime()}
	if info.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED {
		s.Operation = outline
		s.State, s.Message, s.Ended = progress.Aborted, "It was terminated in Temporal.", info.GetCloseTime().AsTime()
		return s, nil
	}
	answer, err := a.temporal.QueryWorkflow(ctx, workflows.ID(cluster), s.run, workflows.StatusQuery)
	if is[*serviceerror.QueryFailed](err) || is[*serviceerror.WorkflowNotReady](err) {
		s.Operation, s.unreadable = outline, true
		s.State, s.Message = progress.Parked, fmt.Sprintf("The worker cannot run this workflow: %v\nAbort it, or apply again.", err)
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	if err := answer.Get(&s.Operation); err != nil {
		return nil, err
	}
	for _, pending := range description.GetPendingActivities() {
		s.addActivity(pending)
	}
	return s, nil
}

// addActivity adds what only the server knows: a workflow hears nothing of an activity's retries and heartbeats.
func (s *sighting) addActivity(pending *workflowpb.PendingActivityInfo) {
	i := slices.IndexFunc(s.Steps, func(step progress.Step) bool { return step.Activity == pending.GetActivityId() })
	if i < 0 {
		return
	}
	step := &s.Steps[i]
	step.Attempt = int(pending.GetAttempt())
	if failure := pending.GetLastFailure(); failure != nil {
		step.Message = failure.GetMessage()
	}
	s.busy[step.ID] = pending.GetState() != enumspb.PENDING_ACTIVITY_STATE_SCHEDULED
	if beat := pending.GetHeartbeatDetails(); beat != nil && s.busy[step.ID] {
		_ = converter.GetDefaultDataConverter().FromPayloads(beat, &step.Beat) // It is only for show.
	}
}

// watch inspects a run until done is satisfied.
func (a *app) watch(ctx context.Context, cluster, run string, done func(*sighting) bool) (*sighting, error) {
	// Short operations are seen to end at once, and long ones are not slowed by their watchers.
	for pause := 20 * time.Millisecond; ; pause = min(pause*5/4, 500*time.Millisecond) {
		s, err := a.inspect(ctx, cluster, run)
		if err != nil || done(s) {
			return s, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
