package starter

import (
	"context"

	"go.temporal.io/sdk/client"

	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/workflows"
)

// identityMemo is the key in a workflow's memo under which it has its request's identity.
const identityMemo = "request"

// request is an operation that changes a cluster.
type request struct {
	cluster, kind, summary string
	input                  any
	// identity is equal for requests that ask for the same.
	identity string
}

// launch starts an operation and follows it.
func (a *app) launch(ctx context.Context, r request, o followOptions) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	run, err := a.takeTurn(ctx, r)
	if ctx.Err() != nil {
		return exit(exitInterrupted, "Interrupted. To see what is going on, run: slipway status %s", r.cluster)
	}
	if err != nil {
		return err
	}
	return a.follow(ctx, r.cluster, run, o)
}

// takeTurn returns the run that does the request: a new one, or one that already does the same.
func (a *app) takeTurn(ctx context.Context, r request) (string, error) {
	for {
		run, taken, err := a.start(ctx, client.StartWorkflowOptions{
			ID: workflows.ID(r.cluster), StaticSummary: r.summary, Memo: map[string]any{identityMemo: r.identity},
		}, r.kind, r.input)
		if !taken {
			return run, err
		}

		holder, err := a.inspect(ctx, r.cluster, run)
		if err != nil {
			return "", err
		}
		parked := len(holder.In(progress.Parked)) > 0
		switch {
		case holder.State.Ended():
		case holder.identity == r.identity && !holder.unreadable:
			a.sayf("Attaching to the same %s, which %s began.", holder.Kind, holder.Requester)
			if parked {
				err = a.signal(ctx, holder, workflows.Retry, workflows.Order{})
			}
			return holder.run, err
		case parked || holder.State != progress.Running:
			a.sayf("Taking over from the stuck %s that %s began, once its commands on the hosts have ended.", holder.Kind, holder.Requester)
			if err := a.signal(ctx, holder, workflows.Abort, workflows.Order{Now: true}); err != nil {
				return "", err
			}
		default:
			return "", exit(exitHeld, "%s is held by the %s that %s began at %s.\nWait for it with: slipway follow %[1]s\nOr stop it with: slipway abort %[1]s",
				r.cluster, holder.Kind, holder.Requester, localTime(holder.Started))
		}
		if _, err := a.watch(ctx, r.cluster, holder.run, func(s *sighting) bool { return s.closed }); err != nil {
			return "", err
		}
	}
}

// signal ignores that the run has just ended: its caller learns so from the next sighting.
func (a *app) signal(ctx context.Context, to *sighting, name string, order workflows.Order) error {
	err := a.persist(ctx, func(ctx context.Context) error {
		if to.unreadable && name == workflows.Abort {
			// It can obey no signal. The next operation's epoch shuts out whatever is left of it.
			return a.temporal.TerminateWorkflow(ctx, workflows.ID(to.cluster), to.run, "stopped by "+requester())
		}
		return a.temporal.SignalWorkflow(ctx, workflows.ID(to.cluster), to.run, name, order)
	})
	if notFound(err) {
		return nil
	}
	return err
}
