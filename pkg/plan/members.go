package plan

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// admitHosts gives each observed host its name, addresses and pod ranges. Members keep their place and order.
func (p *planner) admitHosts() {
	members := slices.Clone(p.Record.Members)
	byName, byIP := map[string]int{}, map[netip.Addr]int{}
	for i, member := range members {
		byName[member.Name], byIP[member.IPs[0]] = i, i
	}
	takenBy := map[string]string{}
	matched := map[int]bool{}
	p.admitted = map[string]bool{}

	for host, facts := range p.observed {
		member := node.Member{Name: host.Name, Role: host.Role, Host: host.ID(), Submission: p.Submission, Address: host.Address}
		if member.Name == "" {
			member.Name = strings.ToLower(facts.Hostname)
			if len(validation.IsDNS1123Subdomain(member.Name)) > 0 {
				p.refuse("%s has the hostname %q, which cannot name a node. Give the host a name in the file.", host.ID(), facts.Hostname)
				continue
			}
		}
		place, known := byName[member.Name]
		var had []netip.Addr
		if known {
			had = members[place].IPs
		}
		if member.IPs = p.chooseIPs(host, facts, had); member.IPs == nil {
			continue
		}
		for _, unique := range []string{"name " + member.Name, "address " + member.IPs[0].String()} {
			if twin, taken := takenBy[unique]; taken {
				p.refuse("%s and %s would both have the node %s. Give each its own name and internalAddress.", twin, host.ID(), unique)
			}
			takenBy[unique] = host.ID()
		}

		if other, held := byIP[member.IPs[0]]; held && !known {
			place, known = other, true
		} else if held && other != place {
			p.refuse("%s has the address %s, which belongs to the member %s.", host.ID(), member.IPs[0], members[other].Name)
		}
		p.admitted[member.Name] = true
		switch {
		case known && matched[place]:
			p.refuse("%s and %s each have the name or the address of the member %s. Change one host at a time.",
				members[place].Host, host.ID(), p.Record.Members[place].Name)
		case known:
			p.check("settings", func() { p.checkMove(p.Record.Members[place], member, facts) })
			if old := members[place]; old.Address != member.Address && facts.Owner == nil {
				p.note("%s was at %s. Slipway no longer looks after that machine, which keeps whatever was installed on it.", old.Name, old.Address)
			}
			member.PodCIDRs = members[place].PodCIDRs
			members[place], matched[place] = member, true
		case p.Nodes[member.Name] != nil:
			p.refuse("%s: the cluster already has a node named %s that Slipway did not add. Give the host another name.", host.ID(), member.Name)
		default:
			members = append(members, member)
		}
	}

	// A worker that becomes a control plane goes last, or it could pass for the one that founded the cluster.
	var promoted []node.Member
	for i, member := range members {
		if matched[i] && member.IsControlPlane() && !p.Record.Members[i].IsControlPlane() {
			promoted = append(promoted, member)
		} else {
			p.plan.Members = append(p.plan.Members, member)
		}
	}
	p.plan.Members = append(p.plan.Members, promoted...)
	p.keepUnlisted(matched)
}

// checkMove refuses to change what Kubernetes or etcd already knows a member by.
func (p *planner) checkMove(old, now node.Member, facts *node.Facts) {
	registered := p.Nodes[old.Name] != nil || (p.Record.Phase.HoldsData() && (p.Nodes == nil || old.Name == p.firstName()))
	if !registered && !facts.Joined && !facts.EtcdData {
		return
	}
	switch {
	case old.Name != now.Name:
		p.refuse("%s is the node %s, and a node cannot be renamed. Give it name: %[2]s.", now.Host, old.Name)
	case old.Role != now.Role:
		p.refuse("%s is a %s node, and a node's role cannot change. Give it role: %[2]s.", now.Host, old.Role)
	case !slices.Equal(old.IPs, now.IPs):
		p.refuse("%s: the node %s is at %v, and cannot move to %v. Put the address back, or give this host another name.",
			now.Host, old.Name, old.IPs, now.IPs)
	case now.IsControlPlane() && registered && !facts.EtcdData && (facts.Owner == nil || old.Name == p.firstName()):
		p.refuse("%s is a control plane that has lost its etcd data, and Slipway will not start it empty. "+
			"Restore /var/lib/etcd. Or, if other control planes work, take it out of the file, apply with --remove %s, and add it again.", now.Host, old.Name)
	}
}

func (p *planner) firstName() string { return node.ControlPlanes(p.Record.Members)[0].Name }

// keepUnlisted notes the members that the file leaves out. They stay as they are, and keep their routes.
func (p *planner) keepUnlisted(matched map[int]bool) {
	excluded := map[string]bool{}
	for _, host := range p.Spec.Hosts {
		excluded[host.ID()] = p.Facts[host.ID()] == nil
	}
	for i, member := range p.Record.Members {
		if !matched[i] && !slices.Contains(p.Remove, member.Name) && !excluded[member.Host] && !excluded[member.Name] {
			p.note("%s is not in the file. It stays in the cluster, untouched, unless you apply with --remove %[1]s.", member.Name)
		}
	}
}

// chooseIPs picks the host's address in each of the cluster's IP families, or refuses it and returns nil.
func (p *planner) chooseIPs(host spec.Host, facts *node.Facts, had []netip.Addr) []netip.Addr {
	for _, ip := range host.InternalAddress {
		if _, ok := facts.Lookup(ip); !ok {
			p.refuse("%s does not have its internalAddress %s. Choose one of: %s.", host.ID(), ip, listAddresses(facts))
			return nil
		}
	}
	candidates := slices.Concat([]netip.Addr(host.InternalAddress), had, facts.Resolved)

	// Failing those, take the device that has one of them, and last the way out.
	var devices []string
	for _, ip := range candidates {
		if address, ok := facts.Lookup(ip); ok {
			devices = append(devices, address.Device)
		}
	}
	for _, device := range append(devices, facts.DefaultDevices...) {
		for _, address := range facts.Addresses {
			if address.Device == device {
				candidates = append(candidates, address.Prefix.Addr())
			}
		}
	}

	var ips []netip.Addr
	for _, services := range p.Spec.Network.ServiceCIDR.Prefixes() {
		i := slices.IndexFunc(candidates, func(ip netip.Addr) bool {
			_, ok := facts.Lookup(ip)
			return ok && ip.Is4() == services.Addr().Is4()
		})
		if i < 0 {
			p.refuse("%s has no clear address in the IP family of %s. Give it one, or set its internalAddress to one of: %s.",
				host.ID(), services, listAddresses(facts))
			return nil
		}
		ips = append(ips, candidates[i])
	}
	return ips
}

func listAddresses(facts *node.Facts) string {
	list := make([]string, len(facts.Addresses))
	for i, address := range facts.Addresses {
		list[i] = fmt.Sprintf("%s (%s)", address.Prefix.Addr(), address.Device)
	}
	return strings.Join(list, ", ")
}
