//go:build lab && soak

package e2e

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/internal/kube"
)

// through returns a client that goes straight to one control plane.
func (o *operator) through(t *testing.T, cluster, host string) api {
	t.Helper()
	return newAPI(t, o.run(t, 0, "kubeconfig", cluster, "--server", "https://"+address(host)+":6443"))
}

// voters fails the test unless exactly these hosts are started voters of etcd.
func voters(t *testing.T, hosts ...string) {
	t.Helper()
	members := on(t, hosts[0], `cd /etc/kubernetes/pki/etcd && HOME=/root kubectl -n kube-system exec "etcd-$HOSTNAME" -- `+
		`etcdctl --cacert $PWD/ca.crt --cert $PWD/server.crt --key $PWD/server.key member list`)
	for _, host := range hosts {
		contains(t, members, ", started, "+host+", ")
	}
	if strings.Count(members, "\n")+1 != len(hosts) || strings.Contains(members, "true") {
		t.Errorf("want only the voters %v, got:\n%s", hosts, members)
	}
}

// awaitLoss waits until the cluster has given up on a node, by which time it would have on any other that was
// cut off with it. It fails the test if one of the others has not been Ready all along.
func (a api) awaitLoss(t *testing.T, lost string, since time.Time, others ...string) {
	t.Helper()
	eventually(t, lost+" is known to be down", func() error {
		node, err := a.CoreV1().Nodes().Get(t.Context(), lost, metav1.GetOptions{})
		if err == nil && kube.Reports(node) {
			return errors.New("it still counts as up")
		}
		return err
	})
	for _, name := range others {
		node, err := a.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range node.Status.Conditions {
			if c.Type == corev1.NodeReady && (c.Status != corev1.ConditionTrue || c.LastTransitionTime.After(since)) {
				t.Errorf("with %s off, %s has the condition %+v", lost, name, c)
			}
		}
	}
}

// The first control plane is n6, which no other test uses, because it ends up dead.
func TestSoakNoControlPlaneMatters(t *testing.T) {
	o := newOperator(t)
	o.owns(t, "ha")
	file := func(hosts ...string) clusterFile {
		return newFile(t, "ha", hosts...).with(t, "version: 1.33.4", "version: 1.34.3")
	}
	o.apply(t, 0, file(plane("n6"), worker("n4")))

	// It grows to three, through the loss of the worker and of a host between a learner's start and its promotion.
	const tasks = "ctr -n k8s.io tasks list | sort; systemctl show -p InvocationID kubelet containerd slipway-balancer"
	before := on(t, "n4", tasks)
	o.apply(t, 0, file(plane("n6"), plane("n2"), plane("n3"), worker("n4")), "--detach")
	awaitJobOutput(t, "n2", "kubeadm-join", "Announced new etcd member")
	o.kill(t, "worker")
	o.run(t, 0, "engine", "start")
	awaitJobOutput(t, "n3", "kubeadm-join", "Announced new etcd member")
	on(t, "n3", "until [ -d /var/lib/etcd/member ]; do sleep 0.05; done")
	reboot(t, "n3")
	o.run(t, 0, "follow", "ha", "--wait")
	voters(t, "n6", "n2", "n3")
	for line := range strings.Lines(before) {
		contains(t, strings.Join(strings.Fields(on(t, "n4", tasks)), " "), strings.Join(strings.Fields(line), " "))
	}

	for _, turn := range [][]string{{"n3", "n6", "n2"}, {"n2", "n3", "n6"}, {"n6", "n2", "n3"}} {
		api, since := o.through(t, "ha", turn[1]), time.Now()
		lab(t, "kill", turn[0])
		api.awaitLoss(t, turn[0], since, turn[1], turn[2], "n4")
		on(t, "n4", "kubectl --kubeconfig /etc/kubernetes/kubelet.conf get node n4")
		if turn[0] != "n6" {
			lab(t, "boot", turn[0])
			eventually(t, turn[0]+" is back", func() error {
				_, err := tryOn(turn[0], `export HOME=/root; kubectl --server https://127.0.0.1:6443 get --raw /readyz && kubectl wait --for condition=Ready "node/$HOSTNAME"`)
				return err
			})
		}
	}

	// The first control plane is dead. The cluster needs both others, gains a worker node, and has the dead one replaced.
	contains(t, o.apply(t, 2, file(plane("n3"), worker("n4")), "--remove", "n2").stderr, "lose its quorum")
	on(t, "n2", "HOME=/root kubectl -n kube-system delete secret --all")
	rest := []string{plane("n2"), plane("n3"), worker("n4"), worker("n5")}
	contains(t, o.apply(t, 0, file(rest...)).stdout, "n6 is not in the file")
	contains(t, o.apply(t, 0, file(append(rest, plane("n1"))...), "--remove", "n6").stdout, "n6 is down")
	voters(t, "n2", "n3", "n1")
	api := o.api(t, "ha")
	api.readyNodes(t, "n2", "n3", "n4", "n5", "n1")
	api.serve(t, "n5")
	contains(t, api.fetch(t, "n4", webURL), "hello from n5")

	// A live one goes too.
	o.apply(t, 0, file(plane("n3"), plane("n1"), worker("n4"), worker("n5")), "--remove", "n2")
	voters(t, "n3", "n1")
	on(t, "n2", "test ! -e /var/lib/etcd/member -a ! -e /var/lib/slipway-node")
}

func TestSoakUsersLoadBalancer(t *testing.T) {
	change(t, "n4", "systemd-run -q --unit lb --socket-property ListenStream=8443 /usr/lib/systemd/systemd-socket-proxyd "+address("n2")+":6443",
		"systemctl stop lb.socket lb.service")
	o := newOperator(t)
	o.owns(t, "lb")
	r := o.apply(t, 0, newFile(t, "lb", plane("n2"), worker("n3"))+clusterFile("api: {loadBalancer: "+address("n4")+":8443}\n"))
	contains(t, r.stdout, "https://"+address("n4")+":8443")
	o.api(t, "lb").readyNodes(t, "n2", "n3")
	contains(t, on(t, "n3", "! systemctl -q is-active slipway-balancer && grep server: /etc/kubernetes/kubelet.conf"), address("n4")+":8443")
}
