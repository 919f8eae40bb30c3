// Package kube holds the activities that work through the Kubernetes API, and those that wait for it.
package kube

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Register registers the package's activities.
func Register(r activities.Registry) {
	r.Step(plan.Label, activities.OnNode(label))
	r.Step(plan.Ready, activities.OnNode(awaitNode))
	r.Step(plan.Verify, verify)
}

func label(ctx context.Context, c *activities.Call, n activities.Node) error {
	api, err := c.API(ctx, n.Members)
	if err != nil {
		return err
	}
	return c.Await(ctx, func(ctx context.Context) error {
		current, err := api.CoreV1().Nodes().Get(ctx, n.Self.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		want, changed := n.Object(current)
		if !changed {
			return nil
		}
		// Checked after the read: a successor that begins later and writes first makes this update conflict.
		if err := c.Store.CheckEpoch(ctx, c.Cluster, c.Epoch); err != nil {
			return err
		}
		_, err = api.CoreV1().Nodes().Update(ctx, want, metav1.UpdateOptions{})
		return err
	})
}

func awaitNode(ctx context.Context, c *activities.Call, n activities.Node) error {
	api, err := c.API(ctx, n.Members)
	if err != nil {
		return err
	}
	return c.Await(ctx, func(ctx context.Context) error { return nodeWorks(ctx, api, n) })
}

// nodeWorks tests a Service too, because a node can be Ready while its proxy rules are empty.
func nodeWorks(ctx context.Context, api kubernetes.Interface, n activities.Node) error {
	object, err := api.CoreV1().Nodes().Get(ctx, n.Self.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	// Without a network plugin no node turns Ready.
	if err := kube.NodeReady(object); err != nil && n.Spec.Network.Plugin != spec.NoPlugin {
		return err
	}
	if n.Self.IsControlPlane() && n.Self.Name != n.FirstControlPlane().Name {
		if err := kube.SystemPodReady(ctx, api, kube.APIServer, n.Self.Name); err != nil {
			return err
		}
	}
	if err := kube.SystemPodReady(ctx, api, kube.Proxy, n.Self.Name); err != nil {
		return err
	}
	service, err := api.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	return connect(ctx, n.SSH, service.Spec.ClusterIP, "443")
}

func verify(ctx context.Context, c *activities.Call) error {
	submission, err := c.Spec(ctx)
	if err != nil {
		return err
	}
	if network := submission.Cluster.Network; network.Plugin != spec.NoPlugin {
		if err := awaitDNS(ctx, c, network.DNSDomain); err != nil {
			return err
		}
	}
	return c.Store.Advance(ctx, c.Cluster, c.Epoch, node.Created)
}

func awaitDNS(ctx context.Context, c *activities.Call, domain string) error {
	record, err := c.Record(ctx)
	if err != nil {
		return err
	}
	api, err := c.API(ctx, record.Members)
	if err != nil {
		return err
	}
	if len(node.ControlPlanes(record.Members)) > 1 {
		if err := kube.SpreadDNS(ctx, api); err != nil {
			return err
		}
	}
	return c.Await(ctx, func(ctx context.Context) error {
		// A cluster that has worked may have a dead node, and needs its changes all the more.
		if err := kube.DNSReady(ctx, api, record.Phase == node.Created); err != nil {
			return err
		}
		return dnsAnswers(ctx, c, api, record.Members, domain)
	})
}

func dnsAnswers(ctx context.Context, c *activities.Call, api kubernetes.Interface, members []node.Member, domain string) error {
	service, err := api.CoreV1().Services(metav1.NamespaceSystem).Get(ctx, "kube-dns", metav1.GetOptions{})
	if err != nil {
		return err
	}
	var failures []error
	for _, plane := range node.ControlPlanes(members) {
		host, err := c.Reach(ctx, plane)
		if err == nil {
			err = lookUp(ctx, host, service.Spec.ClusterIP, "kubernetes.default.svc."+domain+".")
		}
		if err == nil {
			return nil
		}
		failures = append(failures, fmt.Errorf("from %s: %w", plane.Name, err))
	}
	return errors.Join(failures...)
}
