package plan

import (
	"slices"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Action is what a step does. It is the name of an activity, and the last part of a step's ID.
type Action string

// The actions on a host.
const (
	Observe      Action = "facts"
	Measure      Action = "measure"
	Preflight    Action = "preflight"
	Claim        Action = "claim"
	Packages     Action = "packages"
	System       Action = "system"
	Runtime      Action = "runtime"
	Containerd   Action = "containerd"
	Programs     Action = "programs"
	Network      Action = "network"
	Balancer     Action = "balancer"
	Images       Action = "images"
	Certificates Action = "certificates"
	Init         Action = "kubeadm-init"
	Join         Action = "kubeadm-join"
	Kubeconfig   Action = "kubeconfig"
	Label        Action = "node"
	Ready        Action = "ready"
	Drain        Action = "drain"
	LeaveEtcd    Action = "leave-etcd"
	Wipe         Action = "wipe"
	WipeIfUp     Action = "wipe-if-up"
	Dismiss      Action = "dismiss"
	Reset        Action = "reset"
)

// The actions on a cluster.
const (
	Survey     Action = "survey"
	Allocate   Action = "allocate"
	Vet        Action = "vet"
	CheckHosts Action = "check-hosts"
	CheckPorts Action = "check-ports"
	Decide     Action = "plan"
	Verify     Action = "verify"
	Dissolve   Action = "plan-reset"
	Forget     Action = "forget"
)

var summaries = map[Action]string{
	Observe:      "Gather facts",
	Claim:        "Claim the host",
	Packages:     "Install iptables",
	System:       "Set up modules, sysctls and swap",
	Runtime:      "Install containerd, runc and CNI plugins",
	Containerd:   "Configure and start containerd",
	Programs:     "Install kubeadm, kubelet and kubectl",
	Network:      "Set up the pod network",
	Balancer:     "Set up the API balancer",
	Drain:        "Drain the node",
	LeaveEtcd:    "Leave etcd",
	Wipe:         "Remove Kubernetes",
	WipeIfUp:     "Remove Kubernetes, if the host answers",
	Dismiss:      "Delete the Node, and forget the host",
	Images:       "Pull images",
	Certificates: "Install the cluster's CAs",
	Init:         "Run kubeadm init",
	Join:         "Run kubeadm join",
	Kubeconfig:   "Give root a kubeconfig",
	Label:        "Set labels and taints",
	Ready:        "Wait until the node reaches a Service",
	Reset:        "Remove Kubernetes",
	Survey:       "List the hosts",
	Measure:      "Measure the host",
	Preflight:    "Pass the host check",
	Allocate:     "Allocate ranges and ports",
	Vet:          "Find the new hosts",
	CheckHosts:   "Check the hosts",
	CheckPorts:   "Check the ports",
	Decide:       "Plan",
	Verify:       "Wait until the cluster works",
	Dissolve:     "List the hosts to reset",
	Forget:       "Forget the cluster",
}

// Step is one action, on one host or on the cluster.
type Step struct {
	ID     string `json:"id"`
	Action Action `json:"action"`
	// Host is a member's name. For Observe, which comes before names are known, it is a spec.Host.ID.
	Host string `json:"host,omitempty"`
	// Needs lists the IDs of the steps that must succeed first.
	Needs []string `json:"needs,omitempty"`
	// Effect says what the step restarts, evicts or destroys, if anything.
	Effect string `json:"effect,omitempty"`
	// Optional steps may be skipped, together with those that need them.
	Optional bool `json:"optional,omitempty"`
}

// OnHost returns a step on one host.
func OnHost(host string, action Action) Step {
	return Step{ID: "host/" + host + "/" + string(action), Action: action, Host: host}
}

// OnCluster returns a step on the cluster as a whole.
func OnCluster(action Action) Step { return Step{ID: "cluster/" + string(action), Action: action} }

// Summary says in a few words what the step does.
func (s Step) Summary() string { return summaries[s.Action] }

// ForSurvey returns the steps that observe all hosts but those in without. A plan can do without a worker node.
func ForSurvey(c *spec.Cluster, without []string) []Step {
	var steps []Step
	for _, host := range c.Hosts {
		if !slices.Contains(without, host.ID()) {
			step := OnHost(host.ID(), Observe)
			step.Optional = host.Role != spec.ControlPlane
			steps = append(steps, step)
		}
	}
	return steps
}

// ForReset returns the steps that take Kubernetes off members. A host that is gone for good can be skipped.
func ForReset(members []node.Member) []Step {
	steps := make([]Step, len(members))
	for i, member := range members {
		steps[i] = OnHost(member.Name, Reset)
		steps[i].Optional = true
	}
	return steps
}
