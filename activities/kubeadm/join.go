package kubeadm

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

func join(ctx context.Context, c *activities.Call, n activities.Node) error {
	// A control plane that is joining cannot rely on its own API server, unless there is no other.
	planes := node.ControlPlanes(n.Members)
	api, err := c.API(ctx, slices.DeleteFunc(planes, func(m node.Member) bool { return m.Name == n.Self.Name && len(planes) > 1 }))
	if err != nil {
		return err
	}
	joined, err := registered(ctx, c, n, api)
	switch {
	case err != nil:
	case !joined:
		err = runJoin(ctx, c, n, api, "join")
	case n.Self.IsControlPlane() && kube.SystemPodReady(ctx, api, kube.APIServer, n.Self.Name) != nil:
		err = runJoin(ctx, c, n, api, "promote")
	}
	if err != nil {
		return explainJoin(err)
	}
	return kube.RevokeTokens(ctx, api, n.Self.Name)
}

// registered reports whether the host's kubelet has its credentials, and the cluster its Node.
func registered(ctx context.Context, c *activities.Call, n activities.Node, api kubernetes.Interface) (bool, error) {
	if joined, err := holds(ctx, c, n, "joined"); !joined {
		return false, err
	}
	find := func(ctx context.Context) error {
		_, err := api.CoreV1().Nodes().Get(ctx, n.Self.Name, metav1.GetOptions{})
		return err
	}
	if err := find(ctx); !apierrors.IsNotFound(err) {
		return err == nil, err
	}
	// A kubelet registers its Node only when it starts.
	if _, err := n.SSH.Change(ctx, remote.Command{Script: `systemctl restart "$1"`, Args: []string{render.KubeletUnit}}); err != nil {
		return false, err
	}
	if err := c.Await(ctx, find); !apierrors.IsNotFound(err) {
		return err == nil, err
	}
	return false, nil
}

func runJoin(ctx context.Context, c *activities.Call, n activities.Node, api kubernetes.Interface, mode string) error {
	ca, err := c.Authorities(ctx)
	if err != nil {
		return err
	}
	discovery, err := n.Discovery(ca.Cluster.Public)
	if err != nil {
		return err
	}
	if err := n.SSH.Upload(ctx, discovery); err != nil {
		return err
	}
	token, err := kube.MintToken(ctx, api, n.Self.Name)
	if err != nil {
		return err
	}
	config, err := n.JoinConfig(token)
	if err != nil {
		return err
	}
	return run(ctx, c, n, "kubeadm-join", config, mode)
}

// explainJoin picks out the failures that no retry mends. Most others come from an API that is busy or restarting.
func explainJoin(err error) error {
	if exit, failed := errors.AsType[*remote.ExitError](err); failed && strings.Contains(exit.Output, "[ERROR ") {
		return fault.New(fault.NeedsPerson, "%w", err).
			Fix("Mend the host and retry, or waive the check in kubernetes.ignorePreflightErrors and apply again.")
	}
	return err
}
