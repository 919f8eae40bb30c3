package plan

import (
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

func TestRefusals(t *testing.T) {
	rename := func(w *world, old, name string) { w.host(old).Name, w.Facts[name] = name, w.Facts[old] }
	settings := spec.Settings(`{"maxPods":1}`)
	for _, test := range []struct {
		stage  string
		change func(*world)
		want   string
	}{
		{fresh, func(w *world) { w.Spec.Network.Plugin = spec.Calico }, "does not install calico"},
		{fresh, func(w *world) { w.Facts["cp"].Arch, w.Facts["w"].Systemd = "riscv64", false }, "arm64 hosts.\nw does not run systemd"},
		{fresh, func(w *world) { clear(w.Facts["w"].Programs) }, "w has no ip command"},
		{fresh, func(w *world) { w.Facts["w"].Containerd.Own, w.Facts["w"].Programs["containerd"] = true, "1.5.9" }, "needs 1.6 or later"},
		{fresh, func(w *world) { w.Facts["w"] = w.Facts["cp"] }, "cp and w are the same machine"},
		{fresh, func(w *world) { w.Facts["cp"] = nil }, "first control plane is left out"},
		{fresh, func(w *world) {
			w.Facts["w"].Containerd, w.Facts["w"].Programs["containerd"] = node.Containerd{Own: true, Config: "["}, "1.7.0"
		}, "w: its own /etc/containerd/config.toml is not valid TOML"},

		{fresh, func(w *world) { w.Facts["w"].Remains = []string{"/var/lib/etcd"} }, "remains of one: /var/lib/etcd"},
		{fresh, func(w *world) { w.Facts["w"].Owner = &node.Owner{Store: "other", Cluster: "prod"} }, "another Slipway store"},
		{fresh, func(w *world) { w.Facts["w"].Owner = &node.Owner{Store: w.Store, Cluster: "test"} }, "slipway reset test"},
		{created, func(w *world) { w.Facts["w"].CA = "older" }, "an earlier cluster"},

		{fresh, func(w *world) { w.host("w").Name, w.Facts["w.example.com"] = "", bare("my_host", 2) }, "cannot name a node"},
		{fresh, func(w *world) { w.host("w").Name, w.Facts["w.example.com"] = "", bare("CP", 2) }, "both have the node name cp"},
		{fresh, func(w *world) { w.Facts["w"].Addresses = w.Facts["cp"].Addresses[:1] }, "both have the node address 192.0.2.1"},
		{fresh, func(w *world) { w.host("w").InternalAddress = spec.Addresses{netip.MustParseAddr("192.0.2.9")} }, "one of: 192.0.2.2 (eth0)"},
		{fresh, func(w *world) { w.Facts["w"].DefaultDevices = nil }, "w has no clear address"},
		{fresh, func(w *world) { w.Facts["w"].Addresses[0] = on("eth0", "198.51.100.2/24") }, "share no subnet"},
		{fresh, func(w *world) { w.Facts["w"].Addresses[0] = on("eth0", "192.0.2.2/32") }, "share no subnet"},
		{fresh, func(w *world) { w.Spec.Network.PodCIDR = ranges("10.244.0.0/24") }, "too small for 2 nodes"},
		{fresh, func(w *world) { w.Spec.Network.PodCIDR = ranges("10.244.0.0/25") }, "too small for even one node"},
		{fresh, func(w *world) { w.host("w").Kubelet = spec.Settings(`{"maxPods":254}`) }, "each node's range holds 253"},
		{fresh, func(w *world) { w.Spec.Etcd.External = &spec.ExternalEtcd{} }, "etcd.external"},

		{created, func(w *world) { rename(w, "w", "x") }, "cannot be renamed. Give it name: w."},
		{created, func(w *world) { w.host("w").Role = spec.ControlPlane }, "Give it role: worker."},
		{created, func(w *world) { w.Facts["w"].Addresses[0] = on("eth0", "192.0.2.9/24") }, "cannot move to [192.0.2.9]"},
		{created, func(w *world) { w.addHost("x"); w.Nodes["x"] = &corev1.Node{} }, "that Slipway did not add"},
		{planned, func(w *world) { w.Facts["cp"], w.Facts["w"] = nil, bare("w", 1) }, "belongs to the member cp"},
		{planned, func(w *world) { w.addHost("x"); w.Facts["w"], w.Facts["x"] = bare("w", 3), bare("x", 2) }, "of the member w"},
		{created, func(w *world) { w.Facts["cp"], w.Nodes = bare("cp", 1), nil }, "lost its etcd data"},
		{created, func(w *world) { w.Facts["cp"] = bare("cp", 1); delete(w.Nodes, "cp") }, "lost its etcd data"},

		{initialized, func(w *world) { w.Spec.Kubernetes.Version = "1.34.4" }, "kubernetes.version cannot change"},
		{initialized, func(w *world) { w.Spec.Network.PodCIDR = ranges("10.0.0.0/16") }, "network.podCIDR cannot change"},
		{"cluster/verify", func(w *world) { w.Spec.Kubernetes.Kubelet = settings }, "kubernetes.kubelet cannot change"},
		{created, func(w *world) { w.Spec.Kubernetes.KubeProxy = settings }, "kubernetes.kubeProxy cannot change"},
		{created, func(w *world) { w.host("w").Kubelet = settings }, "w: its kubelet settings cannot change"},
		{created, func(w *world) { w.Facts["w"].Programs["kubelet"] = "1.35.0" }, "w runs kubelet 1.35.0"},
	} {
		t.Run(test.want, func(t *testing.T) {
			w := worldAt(t, test.stage)
			test.change(w)
			if p, err := Make(w.Input); p != nil || fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v and the error %v", p, err)
			}
		})
	}
}

func TestAnythingMayChangeBeforeInit(t *testing.T) {
	w := worldAt(t, "host/cp/kubeadm-init")
	w.Spec.Kubernetes.Version, w.Spec.Network.PodCIDR = "1.33.0", ranges("10.0.0.0/16")
	w.host("cp").Role, w.host("w").Role = spec.Worker, spec.ControlPlane
	w.apply(t, created)
	if f := w.Facts["w"]; f.InitDigest == "" || w.Facts["cp"].Programs["kubelet"] != "1.33.0" || w.Nodes["cp"].Spec.PodCIDR != "10.0.0.0/24" {
		t.Errorf("got the members %v", w.Record.Members)
	}
}
