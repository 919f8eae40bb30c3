package plan

import (
	"slices"

	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// addSteps plans every node. Each step needs only its own inputs, so one slow or dead host holds up no other.
func (p *planner) addSteps() {
	planes := node.ControlPlanes(p.plan.Members)
	if len(planes) == 0 || (!p.Record.Phase.HoldsData() && !p.admitted[planes[0].Name]) {
		p.refuse("The cluster's first control plane is left out, and nothing can be created without it. List it, or start over with: slipway reset %s", p.Spec.Name)
		return
	}

	// The first control plane founds the cluster, and the others wait for its API. Later it is like any other.
	nodes := slices.Collect(p.nodes)
	var api, planesReady []string
	lastPlane := p.addRemovals()
	if i := slices.IndexFunc(nodes, func(n render.Node) bool { return n.Self.Name == planes[0].Name }); i >= 0 && p.Record.Phase != node.Created {
		h := hostPlanner{p, nodes[i]}
		prepared := h.prepare()
		api = h.initialize(prepared)
		planesReady = h.finish(slices.Concat(prepared, api), nil)
		nodes = slices.Delete(nodes, i, i+1)
	}
	for _, n := range nodes {
		h := hostPlanner{p, n}
		prepared := h.prepare()
		var joined []string
		if n.Self.IsControlPlane() {
			// etcd takes one new member at a time.
			joined = h.join(prepared, slices.Concat(api, lastPlane))
			lastPlane = append(lastPlane, joined...)
		} else {
			joined = h.join(prepared, api)
		}
		if ready := h.finish(slices.Concat(prepared, joined), api); n.Self.IsControlPlane() {
			planesReady = append(planesReady, ready...)
		}
	}

	if len(p.plan.Steps) > 0 || p.Record.Phase != node.Created {
		verify := OnCluster(Verify)
		verify.Needs = planesReady
		p.plan.Steps = append(p.plan.Steps, verify)
	}
}

// hostPlanner plans one node. Its methods return the IDs of the steps that they added.
type hostPlanner struct {
	*planner
	node render.Node
}

// effects are those on a node that is running.
var effects = map[Action]string{
	Containerd: "restarts containerd; containers keep running",
	Balancer:   "reloads the balancer, or restarts it for a new image",
	Init:       "restarts the control plane and all pods on the node",
	Join:       "may restart the kubelet and the node's pods",
}

// add adds a step if it is needed.
func (h hostPlanner) add(needed bool, action Action, needs ...[]string) []string {
	if !needed {
		return nil
	}
	step := OnHost(h.node.Self.Name, action)
	step.Needs = slices.Concat(needs...)
	step.Optional = !h.node.Self.IsControlPlane()
	if h.node.Facts.Joined {
		step.Effect = effects[action]
	}
	h.plan.Steps = append(h.plan.Steps, step)
	return []string{step.ID}
}

// differs reports whether the host lacks any of the files as they are.
func (h hostPlanner) differs(files ...remote.File) bool {
	return slices.ContainsFunc(files, func(f remote.File) bool { return h.node.Facts.Stamps[f.Path] != f.Stamp() })
}

// must turns a file that cannot be rendered for this host into a refusal.
func (h hostPlanner) must(err error) {
	if err != nil {
		h.refuse("%s: %v.", h.node.Self.Host, err)
	}
}

// prepare plans all that comes before kubeadm.
func (h hostPlanner) prepare() []string {
	n, facts := h.node, h.node.Facts
	config, others, err := n.Containerd()
	h.must(err)

	claim := h.add(facts.Owner == nil, Claim)
	packages := h.add(!facts.Has("iptables"), Packages, claim)
	system := h.add(h.differs(n.System()...) || !facts.Tuned || !facts.Runs(render.BootUnit), System, claim)
	runtime := h.add(len(n.Runtime()) > 0, Runtime, claim)
	// Nodes that run pods take turns, so that a configuration which fails on one goes no further.
	var turn []string
	if facts.Joined {
		turn = h.lastRestart
	}
	containerd := h.add(
		runtime != nil || h.differs(config) || h.differs(others...) ||
			!facts.Runs(render.ContainerdUnit) || facts.Stamps[render.ContainerdRunningPath] != config.Stamp(),
		Containerd, claim, system, runtime, turn)
	if facts.Joined && containerd != nil {
		h.lastRestart = containerd
	}
	programs := h.add(len(n.Kubernetes()) > 0 || h.differs(n.Kubelet()...) || !facts.Runs(render.KubeletUnit), Programs, claim)

	var network []string
	if h.Spec.Network.Plugin == spec.Bridge {
		files, err := n.Bridge()
		h.must(err)
		network = h.add(h.differs(files...) || !facts.Runs(render.NetworkTimer), Network, claim, packages)
	}
	var balancer []string
	if h.Spec.API.LoadBalancer == "" {
		config, unit := n.Balancer()
		balancer = h.add(h.differs(config, unit) || !facts.Runs(render.BalancerUnit) || facts.Stamps[render.BalancerLoadedPath] != config.Stamp(),
			Balancer, claim, containerd)
	}
	return slices.Concat(claim, packages, system, containerd, programs, network, balancer)
}

func (h hostPlanner) initialize(prepared []string) []string {
	digest, err := h.node.InitDigest()
	h.must(err)
	facts := h.node.Facts
	done := h.Record.Phase == node.Initialized && facts.Joined && facts.ControlPlane && facts.InitDigest == digest
	return h.kubeadm(!done, Init, prepared, nil)
}

func (h hostPlanner) join(prepared, api []string) []string {
	self, facts := h.node.Self, h.node.Facts
	// A control plane has its files and its Node before etcd has taken it in. Only then is it labelled.
	object := h.Nodes[self.Name]
	registered := h.Nodes == nil || (object != nil && (!self.IsControlPlane() || render.Labelled(object)))
	done := facts.Joined && registered && (facts.ControlPlane || !self.IsControlPlane())
	return h.kubeadm(!done, Join, prepared, api)
}

func (h hostPlanner) kubeadm(needed bool, action Action, prepared, api []string) []string {
	images := h.add(needed, Images, prepared)
	certificates := h.add(needed && h.node.Self.IsControlPlane(), Certificates, prepared)
	return h.add(needed, action, images, certificates, api)
}

// finish plans all that comes after kubeadm. A node that was touched at all must be seen to work again.
func (h hostPlanner) finish(touched, api []string) []string {
	n := h.node
	object := h.Nodes[n.Self.Name]
	stale := object == nil
	if object != nil {
		_, stale = n.Object(object)
	}
	initialized := slices.Contains(touched, OnHost(n.Self.Name, Init).ID)
	h.add(n.Self.IsControlPlane() && (initialized || !n.Facts.RootKubeconfig), Kubeconfig, touched)
	label := h.add(stale, Label, touched, api)

	working := object != nil && (h.Spec.Network.Plugin == spec.NoPlugin || kube.NodeReady(object) == nil)
	return h.add(len(touched) > 0 || !working || h.Record.Phase != node.Created, Ready, touched, label, api)
}
