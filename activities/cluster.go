package activities

import (
	"context"
	"slices"

	"github.com/slipway-k8s/slipway/internal/pki"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

// Writer returns the step's fenced handle on a host.
func (c *Call) Writer(target remote.Target) *remote.Writer {
	const attemptsPerTry = 1e9
	return c.Pool.Host(target, c.Store.Pins(c.Cluster)).Writer(remote.Fence{
		Store: c.Store.ID(), Cluster: c.Cluster, Epoch: c.Epoch, Step: c.Step, Attempt: c.Try*attemptsPerTry + c.attempt,
	})
}

// Reach returns a handle on a member. It logs in as this operation's file says, or else as the last
// file did that listed the member.
func (c *Call) Reach(ctx context.Context, member node.Member) (*remote.Writer, error) {
	for _, id := range []string{c.Submission, member.Submission} {
		if id == "" {
			continue
		}
		submission, err := c.Load(ctx, id)
		if err != nil {
			return nil, err
		}
		if target, listed := submission.Targets[member.Host]; listed {
			return c.Writer(target), nil
		}
	}
	return nil, fault.New(fault.NeedsPerson, "the store has no login for %s", member.Name).
		Fix("List it in the cluster file and apply again.")
}

// Member returns the step's host, and all the members of its cluster.
func (c *Call) Member(ctx context.Context) (node.Member, []node.Member, error) {
	members, err := c.Store.Members(ctx, c.Cluster)
	if err != nil {
		return node.Member{}, nil, err
	}
	i := slices.IndexFunc(members, func(m node.Member) bool { return m.Name == c.Host })
	if i < 0 {
		return node.Member{}, nil, fault.New(fault.Superseded, "it is no longer a member of %s", c.Cluster)
	}
	return members[i], members, nil
}

// Node is a member as the plan saw it, with a handle on its host.
type Node struct {
	render.Node
	SSH *remote.Writer
}

// OnNode adapts an action that works on one planned member.
func OnNode(do func(context.Context, *Call, Node) error) func(context.Context, *Call) error {
	return func(ctx context.Context, c *Call) (err error) {
		var n Node
		if n.Self, n.Members, err = c.Member(ctx); err != nil {
			return err
		}
		submission, err := c.Spec(ctx)
		if err != nil {
			return err
		}
		n.Spec = &submission.Cluster
		if n.Facts, err = c.Facts(ctx, n.Self.Host); err != nil {
			return err
		}
		if n.SSH, err = c.Reach(ctx, n.Self); err != nil {
			return err
		}
		return do(ctx, c, n)
	}
}

// Authorities returns the cluster's CAs.
func (c *Call) Authorities(ctx context.Context) (*pki.Authorities, error) {
	secret, err := c.Store.Secret(ctx, c.Cluster, pki.SecretName)
	if err != nil {
		return nil, err
	}
	return pki.Decode(secret)
}

func transient(err error) bool { return fault.KindOf(err) == fault.Transient }
