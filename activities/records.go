package activities

import (
	"context"
	"errors"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/pkg/store"
)

// SubmissionFinding is the name of the finding that holds the submission of a check. It goes with the check's others.
const SubmissionFinding = "submission"

// Scope is the argument of activities that look at all hosts.
type Scope struct {
	// Without lists the hosts that are left out, by spec.Host.ID.
	Without []string `json:"without,omitempty"`
	// Remove lists the members that are to be removed, by name.
	Remove []string `json:"remove,omitempty"`
}

// Load returns a submission, which the caller must not change.
func (e *Env) Load(ctx context.Context, id string) (*spec.Submission, error) {
	return e.cached(id, func() (*spec.Submission, error) { return e.Store.Submission(ctx, id) })
}

// Spec returns the submission that the activity works from, which the caller must not change.
func (c *Call) Spec(ctx context.Context) (*spec.Submission, error) {
	if c.Writes() {
		return c.Load(ctx, c.Submission)
	}
	return c.cached(c.Check, func() (*spec.Submission, error) {
		submission := new(spec.Submission)
		return submission, c.Store.Finding(ctx, c.Check, SubmissionFinding, submission)
	})
}

func (e *Env) cached(key string, load func() (*spec.Submission, error)) (*spec.Submission, error) {
	if cached, ok := e.submissions.Get(key); ok {
		return cached.(*spec.Submission), nil
	}
	submission, err := load()
	if err == nil {
		e.submissions.Add(key, submission)
	}
	return submission, err
}

// PutFacts keeps the facts of the step's host.
func (c *Call) PutFacts(ctx context.Context, facts *node.Facts) error {
	if c.Writes() {
		return c.Store.PutFacts(ctx, c.Epoch, c.Host, facts)
	}
	return c.Store.PutFinding(ctx, c.Check, "facts/"+c.Host, facts)
}

// Facts returns what PutFacts kept for a host.
func (c *Call) Facts(ctx context.Context, host string) (*node.Facts, error) {
	if c.Writes() {
		return c.Store.Facts(ctx, c.Epoch, host)
	}
	facts := new(node.Facts)
	return facts, c.Store.Finding(ctx, c.Check, "facts/"+host, facts)
}

// PlanInput returns all that the store knows for a plan, which is all but the Nodes.
func (c *Call) PlanInput(ctx context.Context, scope Scope) (plan.Input, error) {
	submission, err := c.Spec(ctx)
	if err != nil {
		return plan.Input{}, err
	}
	in := plan.Input{Spec: &submission.Cluster, Submission: c.Submission, Store: c.Store.ID(), Remove: scope.Remove, Facts: map[string]*node.Facts{}}
	for _, host := range in.Spec.Hosts {
		if !slices.Contains(scope.Without, host.ID()) {
			if in.Facts[host.ID()], err = c.Facts(ctx, host.ID()); err != nil {
				return plan.Input{}, err
			}
		}
	}
	in.Record, err = c.Record(ctx)
	return in, err
}

// Record returns what the store knows about the cluster, which is nothing if it is new.
func (c *Call) Record(ctx context.Context) (plan.Record, error) {
	cluster, err := c.Store.Cluster(ctx, c.Cluster)
	if errors.Is(err, store.ErrNotFound) {
		return plan.Record{}, nil
	}
	if err != nil {
		return plan.Record{}, err
	}
	accepted, err := c.Load(ctx, cluster.Submission)
	if err != nil {
		return plan.Record{}, err
	}
	ca, err := c.Authorities(ctx)
	if err != nil {
		return plan.Record{}, err
	}
	members, err := c.Store.Members(ctx, c.Cluster)
	return plan.Record{Spec: &accepted.Cluster, Phase: cluster.Phase, Members: members, CA: ca.Digest()}, err
}
