//go:build lab

package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-k8s/slipway/internal/kube"
)

// api is a cluster as its operator reaches it, with the kubeconfig that Slipway prints.
type api struct{ kubernetes.Interface }

func (o *operator) api(t *testing.T, cluster string) api {
	t.Helper()
	return newAPI(t, o.run(t, 0, "kubeconfig", cluster))
}

func newAPI(t *testing.T, kubeconfig result) api {
	t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig.stdout))
	if err != nil {
		t.Fatal(err)
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		t.Fatal(err)
	}
	return api{client}
}

// readyNodes returns the nodes by name, and fails the test unless exactly these are there and Ready.
func (a api) readyNodes(t *testing.T, names ...string) map[string]*corev1.Node {
	t.Helper()
	list, err := a.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	nodes := map[string]*corev1.Node{}
	for i, node := range list.Items {
		if nodes[node.Name] = &list.Items[i]; kube.NodeReady(&node) != nil {
			t.Error(kube.NodeReady(&node))
		}
	}
	for _, name := range names {
		if nodes[name] == nil || len(nodes) != len(names) {
			t.Fatalf("the cluster has %d nodes, want exactly %v", len(nodes), names)
		}
	}
	return nodes
}

func busybox(name, node, script string, restart corev1.RestartPolicy) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec: corev1.PodSpec{
			NodeName: node, RestartPolicy: restart, AutomountServiceAccountToken: new(false), TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{Name: "main", Image: "registry.k8s.io/busybox:1", Command: []string{"sh", "-c", script}}},
		},
	}
}

// serve runs a web server on a node, behind the Service "web".
func (a api) serve(t *testing.T, node string) {
	t.Helper()
	pod := busybox("web", node, "mkdir -p /www && echo hello from "+node+" >/www/index.html && exec httpd -f -p 80 -h /www", corev1.RestartPolicyAlways)
	a.create(t, pod)
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.ServiceSpec{Selector: pod.Labels, Ports: []corev1.ServicePort{{Port: 80}}, IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack)},
	}
	if _, err := a.CoreV1().Services("default").Create(t.Context(), service, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
}

func (a api) create(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	eventually(t, "the pod "+pod.Name+" is admitted", func() error {
		_, err := a.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
		return err
	})
}

var clients int

// fetch returns the page that a new pod on a node gets from a URL.
func (a api) fetch(t *testing.T, node, url string) (page string) {
	t.Helper()
	clients++
	pod := busybox(fmt.Sprint("client-", clients), node, "until wget -q -T 2 -O - '"+url+"' 2>/dev/null; do sleep 1; done", corev1.RestartPolicyNever)
	a.create(t, pod)
	pods := a.CoreV1().Pods("default")
	eventually(t, "a pod on "+node+" has fetched "+url, func() error {
		now, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if now.Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("its status is %+v", now.Status)
		}
		log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(t.Context())
		page = string(log)
		return err
	})
	return page
}

const webURL = "http://web.default.svc.cluster.local/"
