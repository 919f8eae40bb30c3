// Package kube is what Slipway does through the Kubernetes API. Its checks return nil for health, and
// otherwise an error that says what is amiss.
package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Selectors for SystemPodReady.
const (
	APIServer = "component=kube-apiserver"
	Proxy     = "k8s-app=kube-proxy"
)

// NodeReady checks a node's Ready condition.
func NodeReady(node *corev1.Node) error {
	for _, condition := range node.Status.Conditions {
		if condition.Type != corev1.NodeReady {
			continue
		}
		if condition.Status == corev1.ConditionTrue {
			return nil
		}
		return fmt.Errorf("the node %s is not Ready: %s", node.Name, condition.Message)
	}
	return fmt.Errorf("the node %s has not reported yet", node.Name)
}

// Reports tells whether a node's kubelet is still heard from. Without a network plugin it is, and yet is not Ready.
func Reports(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown
	})
}

// SystemPodReady checks that a pod in kube-system with the given labels is ready on a node.
func SystemPodReady(ctx context.Context, client kubernetes.Interface, selector, node string) error {
	pods, err := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{LabelSelector: selector, FieldSelector: "spec.nodeName=" + node})
	if err != nil {
		return err
	}
	err = fmt.Errorf("%s has no pod with the label %s yet", node, selector)
	for i := range pods.Items {
		if err = podReady(&pods.Items[i]); err == nil {
			break
		}
	}
	return err
}

// DNSReady checks that CoreDNS is rolled out, or with partly that one of its pods is available.
func DNSReady(ctx context.Context, client kubernetes.Interface, partly bool) error {
	dns, err := client.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return err
	}
	want, status := *dns.Spec.Replicas, dns.Status
	rolledOut := status.ObservedGeneration >= dns.Generation && status.UpdatedReplicas >= want && status.AvailableReplicas >= want
	if rolledOut || (partly && status.AvailableReplicas > 0) {
		return nil
	}
	err = fmt.Errorf("%d of CoreDNS's %d pods are available", status.AvailableReplicas, want)
	pods, listErr := client.CoreV1().Pods(metav1.NamespaceSystem).List(ctx,
		metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(dns.Spec.Selector)})
	for i := 0; listErr == nil && i < len(pods.Items); i++ {
		if cause := podReady(&pods.Items[i]); cause != nil {
			return fmt.Errorf("%w: %w", err, cause)
		}
	}
	return err
}

// SpreadDNS deletes one of CoreDNS's pods if all are on one node, as they are after "kubeadm init".
// Their anti-affinity then puts its successor on another.
func SpreadDNS(ctx context.Context, client kubernetes.Interface) error {
	pods := client.CoreV1().Pods(metav1.NamespaceSystem)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=kube-dns"})
	if err != nil {
		return err
	}
	live := slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	if len(live) < 2 || slices.ContainsFunc(live, func(p corev1.Pod) bool { return p.Spec.NodeName != live[0].Spec.NodeName }) {
		return nil
	}
	return unlessGone(pods.Delete(ctx, live[0].Name, metav1.DeleteOptions{}))
}

// Initialized checks for what "kubeadm init" makes last.
func Initialized(ctx context.Context, client kubernetes.Interface) error {
	_, err := client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kubeadm-config", metav1.GetOptions{})
	if err == nil {
		_, err = client.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
	}
	return err
}

func podReady(pod *corev1.Pod) error {
	why := string(pod.Status.Phase)
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil:
			return nil
		case condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			why = condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			why = strings.TrimSpace(waiting.Reason + " " + waiting.Message)
		}
	}
	return fmt.Errorf("the pod %s is not ready: %s", pod.Name, why)
}
