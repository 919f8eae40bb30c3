package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/workflows"
)

// start starts a workflow. If its ID is taken, it returns the run that has it instead.
func (a *app) start(ctx context.Context, options client.StartWorkflowOptions, kind string, input any) (run string, taken bool, err error) {
	options.TaskQueue, options.WorkflowExecutionErrorWhenAlreadyStarted = workflows.TaskQueue, true
	err = a.persist(ctx, func(ctx context.Context) error {
		started, err := a.temporal.ExecuteWorkflow(ctx, options, kind, input)
		if err == nil {
			run = started.GetRunID()
		}
		return err
	})
	if other, ok := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); ok {
		return other.RunId, true, nil
	}
	return run, false, err
}

// startAfterOthers starts a workflow once no other has its ID.
func (a *app) startAfterOthers(ctx context.Context, id, kind string, input any) (string, error) {
	for {
		run, taken, err := a.start(ctx, client.StartWorkflowOptions{ID: id}, kind, input)
		if !taken {
			return run, err
		}
		a.sayf("Waiting for an earlier run of %s to end.", id)
		if _ = a.result(ctx, id, run, nil); ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
}

// result waits for a workflow's result, and keeps the engine running meanwhile.
func (a *app) result(ctx context.Context, id, run string, value any) error {
	for {
		timed, cancel := context.WithTimeout(ctx, 3*time.Second)
		err := a.temporal.GetWorkflow(timed, id, run).Get(timed, value)
		cancel()
		if is[*temporal.WorkflowExecutionError](err) {
			return activities.Explain(err)
		}
		if err == nil || ctx.Err() != nil || !unanswered(err) {
			return err
		}
		if err := a.startEngine(ctx); err != nil {
			return err
		}
	}
}

// persist makes a call to Temporal. One that gets no answer has probably lost the server or the worker,
// so it starts the engine again and repeats the call.
func (a *app) persist(ctx context.Context, call func(context.Context) error) (err error) {
	for limit := 3 * time.Second; limit < time.Minute; limit *= 2 {
		timed, cancel := context.WithTimeout(ctx, limit)
		err = call(timed)
		cancel()
		if err == nil || ctx.Err() != nil || !unanswered(err) {
			return err
		}
		if err := a.startEngine(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("the engine does not answer (its logs are in %s): %w", a.engine.Logs, err)
}

func unanswered(err error) bool {
	// The server says FailedPrecondition when no worker polls, and a connection that is cut shows as Canceled.
	lost := []codes.Code{codes.Unavailable, codes.DeadlineExceeded, codes.FailedPrecondition, codes.Canceled}
	return errors.Is(err, context.DeadlineExceeded) || slices.Contains(lost, serviceerror.ToStatus(err).Code())
}

func notFound(err error) bool { return is[*serviceerror.NotFound](err) }

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
