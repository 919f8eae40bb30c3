package operation

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/pki"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/store"
)

// Scope is the argument of the activities that plan.
type Scope struct {
	// Without lists the hosts that are left out, by spec.Host.ID.
	Without []string `json:"without,omitempty"`
}

// Work is their result.
type Work struct {
	Steps []plan.Step `json:"steps,omitempty"`
	Notes []string    `json:"notes,omitempty"`
}

func survey(ctx context.Context, c *activities.Call, scope Scope) (Work, error) {
	submission, err := c.Load(ctx, c.Submission)
	if err != nil {
		return Work{}, err
	}
	return Work{Steps: plan.ForSurvey(&submission.Cluster, scope.Without)}, nil
}

// decide plans from the facts that this operation has gathered. A plan that is not refused is accepted
// into the store, with the cluster's CAs, before any host hears of it.
func decide(ctx context.Context, c *activities.Call, scope Scope) (Work, error) {
	submission, err := c.Load(ctx, c.Submission)
	if err != nil {
		return Work{}, err
	}
	in := plan.Input{Spec: &submission.Cluster, Submission: c.Submission, Store: c.Store.ID(), Facts: map[string]*node.Facts{}}
	for _, host := range in.Spec.Hosts {
		if !slices.Contains(scope.Without, host.ID()) {
			if in.Facts[host.ID()], err = c.Store.Facts(ctx, c.Epoch, host.ID()); err != nil {
				return Work{}, err
			}
		}
	}
	if in.Record, err = record(ctx, c); err != nil {
		return Work{}, err
	}
	if in.Record.Phase.HoldsData() {
		if in.Nodes, err = listNodes(ctx, c, in.Record.Members); err != nil {
			c.Logf(ctx, "planning without the API: %v", err)
		}
	}

	made, err := plan.Make(in)
	if err != nil {
		return Work{}, err
	}
	if _, err := c.Store.EnsureSecret(ctx, c.Cluster, pki.SecretName, pki.Generate); err != nil {
		return Work{}, err
	}
	c.Logf(ctx, "planned %d steps", len(made.Steps))
	return Work{Steps: made.Steps, Notes: made.Notes}, c.Store.Accept(ctx, c.Cluster, c.Epoch, c.Submission, made.Members)
}

func record(ctx context.Context, c *activities.Call) (plan.Record, error) {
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

func listNodes(ctx context.Context, c *activities.Call, members []node.Member) (map[string]*corev1.Node, error) {
	api, err := c.API(ctx, members)
	if err != nil {
		return nil, err
	}
	list, err := api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	nodes := map[string]*corev1.Node{}
	for i := range list.Items {
		nodes[list.Items[i].Name] = &list.Items[i]
	}
	return nodes, nil
}

func dissolve(ctx context.Context, c *activities.Call, _ Scope) (Work, error) {
	members, err := c.Store.Members(ctx, c.Cluster)
	return Work{Steps: plan.ForReset(members)}, err
}
