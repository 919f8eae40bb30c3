package activities

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

// API returns a client that reaches the cluster through any of the members that is a control plane and answers.
// It lasts as long as the call.
func (c *Call) API(ctx context.Context, members []node.Member) (kubernetes.Interface, error) {
	ca, err := c.Authorities(ctx)
	if err != nil {
		return nil, err
	}
	// An API server can take connections and still be of no use, so each attempt begins with another.
	planes := node.ControlPlanes(members)
	if n := len(planes); n > 1 {
		first := int(c.attempt-1) % n
		planes = slices.Concat(planes[first:], planes[:first])
	}
	client, closer, err := kube.Connect(render.Endpoint(c.Cluster), ca, func(ctx context.Context) (net.Conn, error) {
		return firstToAnswer(ctx, len(planes), func(ctx context.Context, i int) (net.Conn, error) {
			conn, err := c.Dial(ctx, planes[i], render.APIPort)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", planes[i].Name, err)
			}
			return conn, nil
		})
	})
	if err == nil {
		c.onClose(closer)
	}
	return client, err
}

// Nodes returns the cluster's Nodes by name, from the first control plane that can tell.
func (c *Call) Nodes(ctx context.Context, members []node.Member) (nodes map[string]*corev1.Node, err error) {
	planes := node.ControlPlanes(members)
	for i := range planes {
		if nodes, err = c.nodes(ctx, planes[i:]); err == nil {
			break
		}
	}
	return nodes, err
}

func (c *Call) nodes(ctx context.Context, members []node.Member) (map[string]*corev1.Node, error) {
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

// Dial connects to a port of a member. It goes through SSH, which is the one route known to work, unless the host forbids that.
func (c *Call) Dial(ctx context.Context, member node.Member, port uint16) (net.Conn, error) {
	host, err := c.Reach(ctx, member)
	if err != nil {
		return nil, err
	}
	conn, err := host.DialContext(ctx, "tcp", netip.AddrPortFrom(member.IPs[0], port).String())
	if remote.ForwardingRefused(err) {
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(member.Address, fmt.Sprint(port)))
	}
	return conn, err
}

// headStart is how long an older control plane has to answer before the next, which may still be joining, is tried too.
const headStart = time.Second

// firstToAnswer dials n ways in order, each as soon as the one before has failed or used up its head start.
func firstToAnswer(ctx context.Context, n int, dial func(context.Context, int) (net.Conn, error)) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	var failures []error
	for started := 0; len(failures) < n; {
		var next <-chan time.Time
		if i := started; i < n {
			started, next = started+1, time.After(headStart)
			go func() {
				conn, err := dial(ctx, i)
				select {
				case results <- result{conn, err}:
				case <-ctx.Done():
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			failures = append(failures, r.err)
		case <-next:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	// One host's refused login says nothing of the others, so the kinds of these errors are dropped.
	return nil, errors.New(errors.Join(append([]error{errors.New("no control plane answers")}, failures...)...).Error())
}
