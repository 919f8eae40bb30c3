package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// failer is a testing.T or a rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a model of the hosts, the API and the store, on which steps can be carried out.
type world struct{ Input }

// newWorld returns bare hosts. Those whose names begin with "cp" are control planes.
func newWorld(names ...string) *world {
	file := "{name: prod, kubernetes: {version: 1.34.3}, hosts: [{address: placeholder}]}"
	w := &world{Input{Spec: must(spec.Parse("cluster.yaml", []byte(file))), Submission: "s1", Store: "store", Facts: map[string]*node.Facts{}}}
	w.Spec.Hosts = nil
	for _, name := range names {
		w.addHost(name)
	}
	return w
}

func (w *world) addHost(name string) {
	host := spec.Host{Name: name, Address: name + ".example.com", Role: spec.Worker, SSH: w.Spec.SSH}
	if strings.HasPrefix(name, "cp") {
		host.Role = spec.ControlPlane
	}
	w.Spec.Hosts = append(w.Spec.Hosts, host)
	w.Facts[name] = bare(name, len(w.Facts)+1)
}

// bare returns the facts of a new machine at 192.0.2.N and 2001:db8::N.
func bare(hostname string, n int) *node.Facts {
	return &node.Facts{
		Hostname: hostname, Arch: "amd64", Systemd: true, DefaultDevices: []string{"eth0"},
		Addresses: []node.Address{on("eth0", fmt.Sprintf("192.0.2.%d/24", n)), on("eth0", fmt.Sprintf("2001:db8::%d/64", n))},
		Programs:  map[string]string{"ip": ""}, Stamps: map[string]string{},
	}
}

func on(device, prefix string) node.Address {
	return node.Address{Device: device, Prefix: netip.MustParsePrefix(prefix), MTU: 1500}
}

func ranges(prefixes ...string) (list spec.Ranges) {
	for _, prefix := range prefixes {
		list = append(list, spec.Range{CIDR: netip.MustParsePrefix(prefix)})
	}
	return list
}

func (w *world) dualStack() {
	w.Spec.Network.PodCIDR, w.Spec.Network.ServiceCIDR = ranges("10.244.0.0/16", "fd00::/56"), ranges("10.96.0.0/12", "fd01::/112")
}

func (w *world) host(name string) *spec.Host {
	return &w.Spec.Hosts[slices.IndexFunc(w.Spec.Hosts, func(h spec.Host) bool { return h.Name == name })]
}

func (w *world) unlist(name string) {
	w.Spec.Hosts = slices.DeleteFunc(w.Spec.Hosts, func(h spec.Host) bool { return h.Name == name })
}

// accept makes a plan and records it.
func (w *world) accept(t failer) *Plan {
	t.Helper()
	p, err := Make(w.Input)
	if err != nil {
		t.Fatalf("refused: %v", err)
	}
	accepted := *w.Spec
	accepted.Hosts = slices.Clone(accepted.Hosts)
	w.Record.Spec, w.Record.Members, w.Record.CA = &accepted, p.Members, "ca"
	if w.Record.Phase == "" {
		w.Record.Phase = node.Planned
	}
	return p
}

// apply accepts a plan and carries it out, up to the first step with the ID stop.
func (w *world) apply(t failer, stop string) {
	t.Helper()
	for _, step := range w.accept(t).Steps {
		if step.ID == stop {
			return
		}
		w.do(t, step)
	}
}

// do fails if what the step relies on is not there yet.
func (w *world) do(t failer, step Step) {
	t.Helper()
	if step.Action == Verify {
		w.Record.Phase = node.Created
		return
	}
	switch step.Action {
	case Drain, LeaveEtcd, Wipe, WipeIfUp:
		return
	case Dismiss:
		delete(w.Nodes, step.Host)
		w.Record.Members = slices.DeleteFunc(slices.Clone(w.Record.Members), func(m node.Member) bool { return m.Name == step.Host })
		return
	}
	members := w.Record.Members
	self := members[slices.IndexFunc(members, func(m node.Member) bool { return m.Name == step.Host })]
	n := render.Node{Spec: w.Spec, Members: members, Self: self, Facts: w.Facts[self.Host]}
	f := n.Facts
	require := func(holds bool, what string) {
		if !holds {
			t.Fatalf("%s ran without %s", step.ID, what)
		}
	}
	require(f.Owner != nil || step.Action == Claim, "a claim")

	switch step.Action {
	case Claim:
		f.Owner = &node.Owner{Store: w.Store, Cluster: w.Spec.Name}
	case Packages:
		f.Programs["iptables"] = ""
	case System:
		start(f, render.BootUnit, n.System())
		f.Tuned = true
	case Runtime:
		install(f, n.Runtime(), w.Spec.Containerd.Version)
	case Containerd:
		require(f.Has("containerd", "runc") && f.Tuned, "its programs and modules")
		config, others, err := n.Containerd()
		require(err == nil, "a configuration")
		start(f, render.ContainerdUnit, append(others, config))
		f.Stamps[render.ContainerdRunningPath] = config.Stamp()
	case Programs:
		install(f, n.Kubernetes(), w.Spec.Kubernetes.Version)
		start(f, render.KubeletUnit, n.Kubelet())
	case Network:
		require(f.Has("iptables"), "iptables")
		start(f, render.NetworkTimer, must(n.Bridge()))
	case Balancer:
		require(f.Runs(render.ContainerdUnit), "containerd")
		config, unit := n.Balancer()
		start(f, render.BalancerUnit, []remote.File{config, unit})
		f.Stamps[render.BalancerLoadedPath] = config.Stamp()
	case Images:
		require(f.Has("kubeadm") && f.Runs(render.ContainerdUnit), "kubeadm and containerd")
	case Certificates:
		f.CA = w.Record.CA
	case Init, Join:
		require(f.Has("kubelet", "iptables") && f.Runs(render.ContainerdUnit) && f.Runs(render.BalancerUnit), "a prepared host")
		require(f.CA != "" || !self.IsControlPlane(), "the CAs")
		require(step.Action == Init || w.Nodes != nil, "an API")
		w.register(n, step.Action)
	case Kubeconfig:
		require(f.ControlPlane, "an admin.conf")
		f.RootKubeconfig = true
	case Label:
		require(w.Nodes[self.Name] != nil, "a Node")
		w.Nodes[self.Name], _ = n.Object(w.Nodes[self.Name])
	case Ready:
		require(w.Nodes[self.Name] != nil && f.Joined, "a Node")
		w.Nodes[self.Name].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	default:
		t.Fatalf("the model does not know %s", step.ID)
	}
}

func (w *world) register(n render.Node, action Action) {
	f := n.Facts
	f.Joined, f.CA, f.ControlPlane, f.EtcdData = true, w.Record.CA, n.Self.IsControlPlane(), n.Self.IsControlPlane()
	if action == Init {
		f.InitDigest, w.Record.Phase = must(n.InitDigest()), node.Initialized
	}
	if w.Nodes == nil {
		w.Nodes = map[string]*corev1.Node{}
	}
	if w.Nodes[n.Self.Name] == nil {
		w.Nodes[n.Self.Name] = &corev1.Node{}
	}
}

func install(f *node.Facts, downloads []render.Download, version string) {
	for _, download := range downloads {
		for _, program := range download.Programs {
			f.Programs[program] = version
		}
	}
}

func start(f *node.Facts, unit string, files []remote.File) {
	for _, file := range files {
		f.Stamps[file.Path] = file.Stamp()
	}
	f.Units = append(f.Units, unit)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
