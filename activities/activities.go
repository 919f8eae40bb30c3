// Package activities holds what all of Slipway's activities share. Each subject has a package below it.
//
// Every activity may run twice or die half-way, so it decides from the real state and mends its own work.
package activities

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"k8s.io/utils/lru"

	"github.com/slipway-k8s/slipway/activities/internal/shell"
	"github.com/slipway-k8s/slipway/internal/fetch"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/store"
)

// Env is what a worker's activities depend on.
type Env struct {
	Store *store.Store
	Pool  *remote.Pool
	Cache fetch.Cache

	// submissions spares each step of a large cluster from unsealing the whole file again.
	submissions *lru.Cache
}

// NewEnv returns an Env that keeps downloads in cacheDir.
func NewEnv(s *store.Store, pool *remote.Pool, cacheDir string) *Env {
	return &Env{Store: s, Pool: pool, Cache: fetch.Cache{Dir: cacheDir}, submissions: lru.New(16)}
}

// Ref says which step of which operation an activity is to do. All else is in the store, out of the history.
type Ref struct {
	Cluster    string `json:"cluster"`
	Submission string `json:"submission,omitempty"`
	// Epoch is zero in a check that a person has started, which is no operation and changes nothing.
	Epoch int64 `json:"epoch,omitempty"`
	// Check is then the scope of its findings in the store, which also has its submission.
	Check string `json:"check,omitempty"`
	Step  string `json:"step"`
	Host  string `json:"host,omitempty"`
	// Cleanup marks an activity that only removes its own traces, and may do so after another operation has taken over.
	Cleanup bool `json:"cleanup,omitempty"`
	// Try is higher for each activity that the operation schedules.
	Try int64 `json:"try"`
}

// Writes reports whether the activity is part of an operation.
func (r Ref) Writes() bool { return r.Epoch != 0 }

// Scope returns the scope of the activity's findings in the store.
func (r Ref) Scope() string {
	if r.Writes() {
		return store.ScopeOf(r.Epoch)
	}
	return r.Check
}

// Registry registers the activities of steps, each under the name of its action.
type Registry struct {
	worker.ActivityRegistry
	Env *Env
}

// Step registers an action that takes no argument and has no result.
func (r Registry) Step(action plan.Action, do func(context.Context, *Call) error) {
	r.RegisterActivityWithOptions(func(ctx context.Context, ref Ref) error {
		return r.Env.call(ctx, ref, do)
	}, activity.RegisterOptions{Name: string(action)})
}

// Question registers an action that takes an argument and has a result.
func Question[A, R any](r Registry, action plan.Action, ask func(context.Context, *Call, A) (R, error)) {
	r.RegisterActivityWithOptions(func(ctx context.Context, ref Ref, arg A) (result R, err error) {
		err = r.Env.call(ctx, ref, func(ctx context.Context, c *Call) (err error) {
			result, err = ask(ctx, c, arg)
			return err
		})
		return result, err
	}, activity.RegisterOptions{Name: string(action)})
}

func (e *Env) call(ctx context.Context, ref Ref, do func(context.Context, *Call) error) error {
	c := &Call{Env: e, Ref: ref, attempt: int64(activity.GetInfo(ctx).Attempt)}
	defer c.keepBeating(ctx)()
	defer c.close()

	var err error
	if ref.Writes() && !ref.Cleanup {
		err = e.Store.CheckEpoch(ctx, ref.Cluster, ref.Epoch)
	}
	if err == nil {
		err = do(ctx, c)
	}
	if err == nil {
		return nil
	}
	if cause := context.Cause(ctx); temporal.IsCanceledError(cause) {
		return cause
	}
	if shell.Exited(err, shell.ExitForeign) {
		err = fault.New(fault.NeedsPerson, "%w", err).Fix("Slipway leaves it alone. Skip the step, or take the host out of the file and apply again.")
	}
	c.Logf(ctx, "attempt %d failed: %v", c.attempt, err)
	if ref.Host != "" {
		err = fmt.Errorf("%s: %w", ref.Host, err)
	}
	return Failure(err)
}

// Failure turns an error into what a history may hold: its redacted text, with its fault.Kind as the type.
func Failure(err error) error {
	if err == nil {
		return nil
	}
	kind := fault.KindOf(err)
	return temporal.NewApplicationErrorWithOptions(redact(err.Error()), string(kind),
		temporal.ApplicationErrorOptions{NonRetryable: kind != fault.Transient})
}

// Explain is the reverse of Failure, for an error that Temporal has wrapped.
func Explain(err error) *fault.Error {
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		return fault.New(fault.Transient, "the worker stopped reporting on this step (%s time-out)", timeout.TimeoutType())
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	if !ok {
		return &fault.Error{Kind: fault.Transient, Cause: err}
	}
	switch kind := fault.Kind(failure.Type()); kind {
	case fault.NeedsPerson, fault.Invalid, fault.Superseded:
		return fault.New(kind, "%s", failure.Message())
	default:
		return fault.New(fault.Transient, "%s", failure.Message())
	}
}

// The one secret that kubeadm may print is a bootstrap token. Its ID, before the dot, is public.
var bootstrapToken = regexp.MustCompile(`\b([a-z0-9]{6})\.[a-z0-9]{16}\b`)

func redact(text string) string { return bootstrapToken.ReplaceAllString(text, "$1.****") }
