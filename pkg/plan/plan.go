// Package plan decides what to do. It is pure: a cluster file and observed facts go in, and steps come out.
package plan

import (
	"fmt"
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
	// Members is the whole cluster afterwards.
	Members []node.Member
	// Steps is empty when there is nothing to do. A step comes after those that it needs.
	Steps []Step
	Notes []string
}

// Make returns the plan, or a fault.Invalid error that lists every reason for refusing.
func Make(in Input) (*Plan, error) {
	p := &planner{Input: in}
	p.checkHosts()
	if len(p.refusals) == 0 {
		p.admitHosts()
	}
	if len(p.refusals) == 0 {
		p.checkChanges()
		p.checkBridge()
	}
	if len(p.refusals) == 0 {
		p.addSteps()
	}
	if len(p.refusals) > 0 {
		return nil, fault.New(fault.Invalid, "%s", strings.Join(p.refusals, "\n"))
	}
	return &p.plan, nil
}

// Supports returns a fault.Invalid error for a valid cluster file that no plan can be made for.
func Supports(c *spec.Cluster) error {
	if plugin := c.Network.Plugin; plugin != spec.Bridge && plugin != spec.NoPlugin {
		return fault.New(fault.Invalid, "network.plugin: Slipway does not install %s", plugin).
			Fix("Use bridge, or use none and install %s yourself.", plugin)
	}
	return nil
}

type planner struct {
	Input
	plan     Plan
	admitted map[string]bool // the names of the members that were observed
	refusals []string
	// lastRestart is the ID of the latest step that restarts containerd under running pods.
	lastRestart []string
}

func (p *planner) refuse(format string, args ...any) {
	p.refusals = append(p.refusals, fmt.Sprintf(format, args...))
}

func (p *planner) note(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}

// observed yields the hosts that have facts, in the file's order.
func (p *planner) observed(yield func(spec.Host, *node.Facts) bool) {
	for _, host := range p.Spec.Hosts {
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
