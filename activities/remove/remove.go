// Package remove holds the activities that take a host out of its cluster, or destroy the cluster on it.
package remove

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/etcd"
	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
)

// Register registers the package's activities.
func Register(r activities.Registry) {
	r.Step(plan.Drain, leaving(drain))
	r.Step(plan.LeaveEtcd, leaving(leaveEtcd))
	r.Step(plan.Wipe, leaving(wipe))
	r.Step(plan.WipeIfUp, leaving(wipeIfUp))
	r.Step(plan.Dismiss, leaving(dismiss))
	r.Step(plan.Reset, func(ctx context.Context, c *activities.Call) error {
		member, _, err := c.Member(ctx)
		if err != nil {
			return err
		}
		return reset(ctx, c, member, "")
	})
}

// leaver is a member on its way out.
type leaver struct {
	node.Member
	// others are the members that stay for now, and api is reached through them.
	others []node.Member
	api    kubernetes.Interface
	// object is nil if the member has no Node.
	object *corev1.Node
}

func leaving(do func(context.Context, *activities.Call, leaver) error) func(context.Context, *activities.Call) error {
	return func(ctx context.Context, c *activities.Call) error {
		members, err := c.Store.Members(ctx, c.Cluster)
		i := slices.IndexFunc(members, func(m node.Member) bool { return m.Name == c.Host })
		if i < 0 {
			return err // An earlier attempt has dismissed it.
		}
		l := leaver{Member: members[i]}
		l.others = slices.Delete(members, i, i+1)
		if l.api, err = c.API(ctx, l.others); err != nil {
			return err
		}
		if l.object, err = l.api.CoreV1().Nodes().Get(ctx, l.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			l.object = nil
		} else if err != nil {
			return err
		}
		// Reaching the API may have taken a while, and what follows cannot be undone.
		if err := c.Store.CheckEpoch(ctx, c.Cluster, c.Epoch); err != nil {
			return err
		}
		return do(ctx, c, l)
	}
}

func drain(ctx context.Context, c *activities.Call, l leaver) error {
	if l.object == nil {
		return nil
	}
	if err := kube.Drain(ctx, l.api, l.object, logWriter{ctx, c}); err != nil {
		return fault.New(fault.Transient, "drain: %w", err).
			Fix("If a PodDisruptionBudget holds a pod, make room for it on another node, or change the budget.")
	}
	return nil
}

// logWriter takes the drain library's lines, each of which it writes whole.
type logWriter struct {
	ctx  context.Context
	call *activities.Call
}

func (w logWriter) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	w.call.Doing(text)
	w.call.Logf(w.ctx, "%s", text)
	return len(line), nil
}

func leaveEtcd(ctx context.Context, c *activities.Call, l leaver) error {
	ca, err := c.Authorities(ctx)
	if err != nil {
		return err
	}
	planes := node.ControlPlanes(l.others)
	ips := make([]netip.Addr, len(planes))
	for i, plane := range planes {
		ips[i] = plane.IPs[0]
	}
	cluster, err := etcd.Connect(ca, ips, func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
		return c.Dial(ctx, planes[slices.Index(ips, to.Addr())], to.Port())
	})
	if err != nil {
		return err
	}
	defer cluster.Close()
	return cluster.Remove(ctx, l.IPs[0])
}

func dismiss(ctx context.Context, c *activities.Call, l leaver) error {
	if err := kube.DeleteNode(ctx, l.api, l.Name); err != nil {
		return err
	}
	pinned, err := endpoint(ctx, c, l.Member)
	if err != nil {
		return err
	}
	if shared, err := sharesLogin(ctx, c, l); err != nil {
		return err
	} else if shared {
		pinned = ""
	}
	return c.Store.Dismiss(ctx, c.Cluster, c.Epoch, l.Name, pinned)
}
