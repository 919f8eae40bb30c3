// Package kube is what Slipway does through the Kubernetes API. Its checks return nil for health, and
// otherwise an error that says what is amiss.
package kube

import (
	"context"
	"fmt"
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

// DNSReady checks that CoreDNS is rolled out.
func DNSReady(ctx context.Context, client kubernetes.Interface) error {
	dns, err := client.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil {
		return err
	}
	want, status := *dns.Spec.Replicas, dns.Status
	if status.ObservedGeneration >= dns.Generation && status.UpdatedReplicas >= want && status.AvailableReplicas >= want {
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
