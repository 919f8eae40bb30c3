// Package plan decides what to do. It is pure: a cluster file and observed facts go in, and steps come out.
package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Input is all that a plan depends on.
type Input struct {
	Spec *spec.Cluster
	// Submission is the ID of Spec in the store whose ID is Store.
	Submission, Store string
	Record            Record
	// Facts is keyed by spec.Host.ID. Hosts with no facts are left out of the plan.
	Facts map[string]*node.Facts
	// Remove names the members that are to be removed. Other names are ignored.
	Remove []string
	// Nodes is keyed by name. It is nil when the API did not answer.
	Nodes map[string]*corev1.Node
}

// Record is what the store knows about the cluster. It is zero for a new one.
type Record struct {
	// Spec is the last cluster file that was accepted.
	Spec    *spec.Cluster
	Phase   node.Phase
	Members []node.Member
	// CA is the SHA-256 of the cluster's CA certificate.
	CA string
}

// Plan is what it takes to bring the observed hosts to what the cluster file says.
type Plan struct {
	// Members is the whole cluster: those that it has, and those that it gains.
	Members []node.Member
	// Steps is empty when there is nothing to do. A step comes after those that it needs.
	Steps []Step
	Notes []string
	// Again says that more will be to do once these steps have run.
	Again bool
}

// Refusal is one reason why no plan can be made.
type Refusal struct {
	// Check says what kind of reason it is: remains, platform, names, subnet, pod-range or settings.
	Check string
	// Host is the spec.Host.ID of the one host that is at fault, if there is one.
	Host string
	// Text gives the cause and the remedy.
	Text string
}

// Refusals is every reason why no plan can be made.
type Refusals []Refusal

func (rs Refusals) Error() string {
	lines := make([]string, len(rs))
	for i, r := range rs {
		lines[i] = r.Text
	}
	return strings.Join(lines, "\n")
}

// Make returns the plan, or a fault.Invalid error with Refusals in its chain.
func Make(in Input) (*Plan, error) {
	p := &planner{Input: in}
	p.check("platform", p.checkHosts)
	placed := p.check("names", p.admitHosts)
	if placed {
		p.check("settings", p.checkChanges)
		p.check("settings", p.checkRemovals)
		p.check("pod-range", p.assignPodRanges)
		p.check("subnet", p.checkBridge)
	}
	if len(p.refusals) == 0 {
		p.check("settings", p.addSteps)
	}
	if len(p.refusals) > 0 {
		return nil, &fault.Error{Kind: fault.Invalid, Cause: p.refusals}
	}
	return &p.plan, nil
}

// Locate returns the names and addresses that Make would give the members, as far as they can be told
// even if it would refuse, and what stands in the way of the others.
func Locate(in Input) ([]node.Member, Refusals) {
	p := &planner{Input: in}
	p.check("names", p.admitHosts)
	return p.plan.Members, slices.DeleteFunc(p.refusals, func(r Refusal) bool { return r.Check != "names" })
}

// Supports returns a fault.Invalid error for a valid cluster file that no plan can be made for.
func Supports(c *spec.Cluster) error {
	if plugin := c.Network.Plugin; plugin != spec.Bridge && plugin != spec.NoPlugin {
		return fault.New(fault.Invalid, "network.plugin: Slipway does not install %s", plugin).
			Fix("Use bridge, or use none and install %s yourself.", plugin)
	}
	if c.Etcd.External != nil {
		return fault.New(fault.Invalid, "etcd.external: Slipway does not create clusters on an external etcd").
			Fix("Remove it, and etcd runs on the control planes.")
	}
	return nil
}

type planner struct {
	Input
	plan     Plan
	admitted map[string]bool // the names of the members that were observed
	// lastRestart is the ID of the latest step that restarts containerd under running pods.
	lastRestart []string

	refusals Refusals
	// about is the check and the host that a refusal now concerns.
	about Refusal
}

// check runs a part of the planner, and reports whether it refused nothing.
func (p *planner) check(name string, part func()) bool {
	before, outer := len(p.refusals), p.about.Check
	p.about.Check = name
	part()
	p.about.Check = outer
	return len(p.refusals) == before
}

func (p *planner) refuse(format string, args ...any) {
	p.refusals = append(p.refusals, Refusal{p.about.Check, p.about.Host, fmt.Sprintf(format, args...)})
}

func (p *planner) note(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}

// observed yields the hosts that have facts, in the file's order.
func (p *planner) observed(yield func(spec.Host, *node.Facts) bool) {
	defer func() { p.about.Host = "" }()
	for _, host := range p.Spec.Hosts {
		p.about.Host = host.ID()
		if facts := p.Facts[host.ID()]; facts != nil && !yield(host, facts) {
			return
		}
	}
}

// nodes yields the members that are in the file and have facts.
func (p *planner) nodes(yield func(render.Node) bool) {
	for _, member := range p.plan.Members {
		if !p.admitted[member.Name] {
			continue
		}
		if !yield(render.Node{Spec: p.Spec, Members: p.plan.Members, Self: member, Facts: p.Facts[member.Host]}) {
			return
		}
	}
}
