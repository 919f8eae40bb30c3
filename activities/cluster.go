package activities

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"k8s.io/client-go/kubernetes"

	"github.com/slipway-k8s/slipway/internal/kube"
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

// API returns a client that reaches the cluster through the first of the members that is a control plane
// and answers. It lasts as long as the call.
func (c *Call) API(ctx context.Context, members []node.Member) (kubernetes.Interface, error) {
	ca, err := c.Authorities(ctx)
	if err != nil {
		return nil, err
	}
	endpoint := fmt.Sprintf("%s:%d", render.Endpoint(c.Cluster), render.APIPort)
	client, closer, err := kube.Connect(endpoint, ca, func(ctx context.Context) (net.Conn, error) {
		failures := []error{errors.New("no control plane answers")}
		for _, plane := range node.ControlPlanes(members) {
			conn, err := c.dialAPI(ctx, plane)
			if err == nil {
				return conn, nil
			}
			failures = append(failures, fmt.Errorf("%s: %w", plane.Name, err))
		}
		return nil, errors.Join(failures...)
	})
	if err == nil {
		c.onClose(closer)
	}
	return client, err
}

// dialAPI goes through SSH, which is the one route known to work, unless the host forbids that.
func (c *Call) dialAPI(ctx context.Context, plane node.Member) (net.Conn, error) {
	host, err := c.Reach(ctx, plane)
	if err != nil {
		return nil, err
	}
	conn, err := host.DialContext(ctx, "tcp", netip.AddrPortFrom(plane.IPs[0], render.APIPort).String())
	if remote.ForwardingRefused(err) {
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(plane.Address, fmt.Sprint(render.APIPort)))
	}
	return conn, err
}

func transient(err error) bool { return fault.KindOf(err) == fault.Transient }
