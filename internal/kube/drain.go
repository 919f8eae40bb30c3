package kube

import (
	"context"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"
)

// Leaving is the annotation of a Node whose removal has begun.
const Leaving = "slipway/leaving"

// Drain cordons a node that is to go, and evicts its pods as their disruption budgets allow. It gives up after
// a while, and can be repeated. A node that is down is only cordoned, because no pod there would ever end.
func Drain(ctx context.Context, client kubernetes.Interface, node *corev1.Node, log io.Writer) error {
	helper := &drain.Helper{
		Ctx: ctx, Client: client, Out: log, ErrOut: log,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true,
		GracePeriodSeconds: -1, Timeout: 45 * time.Second, EvictErrorRetryDelay: 5 * time.Second,
	}
	cordon := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}},"spec":{"unschedulable":true}}`, Leaving)
	if _, err := client.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, cordon, metav1.PatchOptions{}); err != nil || !Reports(node) {
		return err
	}
	return drain.RunNodeDrain(helper, node.Name)
}

// DeleteNode deletes a Node, and then its pods, which no kubelet will ever confirm as gone. Left to the garbage
// collector, that of a dead etcd would be taken for a member by the next control plane that joins.
func DeleteNode(ctx context.Context, client kubernetes.Interface, name string) error {
	if err := client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); unlessGone(err) != nil {
		return err
	}
	pods, err := client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
		if err := client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); unlessGone(err) != nil {
			return err
		}
	}
	return nil
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
