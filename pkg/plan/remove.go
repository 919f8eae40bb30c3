package plan

import (
	"slices"

	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Majority returns how many of so many members of etcd must be up.
func Majority(members int) int { return members/2 + 1 }

// leaving returns the members that are to be removed. They stay among the plan's members until their last step.
func (p *planner) leaving() []node.Member {
	return slices.DeleteFunc(slices.Clone(p.plan.Members), func(m node.Member) bool { return !slices.Contains(p.Remove, m.Name) })
}

func (p *planner) up(m node.Member) bool {
	object := p.Nodes[m.Name]
	return object != nil && kube.Reports(object)
}

// checkRemovals refuses to remove what the cluster cannot do without.
func (p *planner) checkRemovals() {
	for n := range p.nodes {
		if object := p.Nodes[n.Self.Name]; n.Self.IsControlPlane() && object != nil && object.Annotations[kube.Leaving] != "" {
			p.refuse("%s is a control plane whose removal has begun, and it may have left etcd. Take it out of the file, apply with --remove %[1]s, and add it again.", n.Self.Name)
		}
	}
	leaving := p.leaving()
	if len(leaving) == 0 {
		return
	}
	switch {
	case p.Record.Phase != node.Created:
		p.refuse("Hosts can be removed only from a cluster that has been created. Finish it with --exclude, or start over with: slipway reset %s", p.Spec.Name)
		return
	case p.Nodes == nil:
		p.refuse("The cluster's API does not answer, and no host can be removed without it. Bring back a majority of the control planes.")
		return
	}
	for _, m := range leaving {
		if p.admitted[m.Name] || slices.ContainsFunc(p.Spec.Hosts, func(h spec.Host) bool { return h.ID() == m.Host }) {
			p.refuse("%s is to be removed, but the file still has a host with its name or address. Take that out first; it can be added again afterwards.", m.Name)
		}
	}

	// Control planes that have yet to join are no members of etcd, and they join only after the removals.
	voters := slices.DeleteFunc(node.ControlPlanes(p.plan.Members), func(m node.Member) bool { return p.Nodes[m.Name] == nil })
	for _, m := range p.inRemovalOrder(node.ControlPlanes(leaving)) {
		voters = slices.DeleteFunc(voters, func(voter node.Member) bool { return voter.Name == m.Name })
		up := len(slices.DeleteFunc(slices.Clone(voters), func(voter node.Member) bool { return !p.up(voter) }))
		switch {
		case len(voters) == 0:
			p.refuse("%s is the last control plane. Add another first, or destroy the cluster with: slipway reset %s", m.Name, p.Spec.Name)
			return
		case up < Majority(len(voters)):
			p.refuse("Without %s, only %d of %d members of etcd would be up, and it would lose its quorum. Bring back or remove the dead ones first.",
				m.Name, up, len(voters))
			return
		}
	}
}

// inRemovalOrder puts the dead first, since removing them only helps etcd.
func (p *planner) inRemovalOrder(members []node.Member) []node.Member {
	dead := slices.DeleteFunc(slices.Clone(members), p.up)
	return append(dead, slices.DeleteFunc(members, func(m node.Member) bool { return !p.up(m) })...)
}

// addRemovals returns the ID of the step after which etcd has lost all the members that it is to lose, if any.
func (p *planner) addRemovals() (lastPlane []string) {
	for _, m := range p.inRemovalOrder(p.leaving()) {
		var previous []string
		add := func(action Action, effect string) {
			step := OnHost(m.Name, action)
			step.Needs, step.Effect, step.Optional = previous, effect, !m.IsControlPlane()
			p.plan.Steps, previous = append(p.plan.Steps, step), []string{step.ID}
		}
		if m.IsControlPlane() {
			previous = lastPlane
		}
		add(Drain, "evicts its pods; destroys their emptyDir volumes, and pods that nothing recreates")
		if m.IsControlPlane() {
			add(LeaveEtcd, "removes a member of etcd")
		}
		if p.up(m) {
			add(Wipe, "destroys Kubernetes's data on the host")
		} else {
			add(WipeIfUp, "destroys Kubernetes's data on the host")
			p.note("%s is down. If Slipway cannot log in to it, it is removed without a reset: wipe it before it is on the network again, or it registers anew.", m.Name)
		}
		add(Dismiss, "")
		if m.IsControlPlane() {
			lastPlane = previous
		}
		p.plan.Again = true
	}
	for _, m := range p.plan.Members {
		if lastPlane != nil && p.Spec.API.LoadBalancer == "" && !p.admitted[m.Name] && !slices.Contains(p.Remove, m.Name) {
			p.note("%s is left out, so its balancer keeps its list of API servers. If none of those stays, it loses the API until it is applied.", m.Name)
		}
	}
	return lastPlane
}
