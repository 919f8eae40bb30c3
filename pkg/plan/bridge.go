package plan

import (
	"net/netip"
	"slices"

	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// assignPodRanges checks that each pod range has a part for every member, and in a bridge cluster gives
// each member the lowest that is free. Other plugins leave that to the controller manager.
func (p *planner) assignPodRanges() {
	members, network := p.plan.Members, p.Spec.Network
	pools := network.PodCIDR.Prefixes()
	masks := make([]int, len(pools))
	for i, pool := range pools {
		var err error
		if masks[i], err = render.NodeMask(p.Spec, pool); err == nil {
			err = netindex.CheckPodRange(pool, network.ServiceCIDR[i].CIDR, masks[i], len(members))
		}
		if err != nil {
			p.refuse("network.podCIDR: %v", err)
			return
		}
		p.checkRoom(pool.Addr().BitLen() - masks[i])
	}

	// Until the cluster exists the ranges may change, and what was cut from the old ones is void.
	fits := func(own netip.Prefix, i int) bool {
		return i < len(pools) && own.Bits() == masks[i] && pools[i].Contains(own.Addr()) && !own.Overlaps(network.ServiceCIDR[i].CIDR)
	}
	taken := map[netip.Prefix]bool{}
	for m := range members {
		own := members[m].PodCIDRs
		valid := network.Plugin == spec.Bridge && len(own) == len(pools)
		for i := range own {
			valid = valid && fits(own[i], i)
		}
		if !valid {
			members[m].PodCIDRs = nil
		}
		for _, own := range members[m].PodCIDRs {
			taken[own] = true
		}
	}
	if network.Plugin != spec.Bridge {
		return
	}
	for i, pool := range pools {
		next := 0
		for m := range members {
			for ; len(members[m].PodCIDRs) == i; next++ {
				own, err := netindex.NodeRange(pool, masks[i], next)
				if err != nil {
					p.refuse("network.podCIDR: %v", err)
					return
				}
				if !taken[own] && fits(own, i) {
					members[m].PodCIDRs = append(slices.Clip(members[m].PodCIDRs), own)
				}
			}
		}
	}
}

// checkRoom refuses a host whose own maxPods exceeds the addresses of a node's range, which has so many bits.
func (p *planner) checkRoom(bits int) {
	const reserved = 3 // the network, the gateway and the broadcast address
	for host := range p.observed {
		if pods := render.MaxPods(p.Spec.Kubernetes.Kubelet, host.Kubelet); bits < 31 && pods > 1<<bits-reserved {
			p.refuse("%s has maxPods %d, and each node's range holds %d. Lower it, or raise kubernetes.kubelet.maxPods, which sizes the ranges.",
				host.ID(), pods, 1<<bits-reserved)
		}
	}
}

// checkBridge refuses hosts that cannot be each other's next hop.
func (p *planner) checkBridge() {
	if p.Spec.Network.Plugin != spec.Bridge {
		return
	}
	checked := map[netip.Prefix]bool{}
	for n := range p.nodes {
		for family, ip := range n.Self.IPs {
			address, _ := n.Facts.Lookup(ip)
			link := address.Prefix.Masked()
			if checked[link] {
				continue
			}
			checked[link] = true
			for _, peer := range p.plan.Members {
				if family < len(peer.IPs) && !link.Contains(peer.IPs[family]) {
					p.refuse("%s (%s) and %s (%s) share no subnet, and the bridge network routes pods straight from host to host. "+
						"Set internalAddress to addresses in one subnet, or use network.plugin: none and install an overlay.",
						n.Self.Name, address.Prefix, peer.Name, peer.IPs[family])
					return
				}
			}
		}
	}
}
