package plan

import (
	"net"
	"net/netip"
	"slices"

	"github.com/apparentlymart/go-cidr/cidr"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// assignPodRanges gives each member of a bridge cluster the lowest free part of each pod range.
func (p *planner) assignPodRanges() {
	members := p.plan.Members
	var pools []netip.Prefix
	if p.Spec.Network.Plugin == spec.Bridge {
		pools = p.Spec.Network.PodCIDR.Prefixes()
	}
	// Until the cluster exists the pod range may change, and what was cut from the old one is void.
	taken := map[netip.Prefix]bool{}
	for i := range members {
		if !slices.EqualFunc(members[i].PodCIDRs, pools, func(own, pool netip.Prefix) bool {
			return own.Bits() == nodeMask(pool) && pool.Contains(own.Addr())
		}) {
			members[i].PodCIDRs = nil
		}
		for _, own := range members[i].PodCIDRs {
			taken[own] = true
		}
	}

	for family, pool := range pools {
		next := 0
		for i := range members {
			for len(members[i].PodCIDRs) == family {
				own, ok := subnet(pool, nodeMask(pool), next)
				if !ok {
					p.refuse("network.podCIDR: %s is too small for %d hosts with a /%d each. Use a larger range.",
						pool, len(members), nodeMask(pool))
					return
				}
				if next++; !taken[own] {
					members[i].PodCIDRs = append(members[i].PodCIDRs, own)
				}
			}
		}
	}
}

// nodeMask is the controller manager's default.
func nodeMask(pool netip.Prefix) int {
	if pool.Addr().Is4() {
		return 24
	}
	return 64
}

func subnet(pool netip.Prefix, bits, n int) (netip.Prefix, bool) {
	if bits < pool.Bits() {
		return netip.Prefix{}, false
	}
	base := &net.IPNet{IP: pool.Addr().AsSlice(), Mask: net.CIDRMask(pool.Bits(), pool.Addr().BitLen())}
	part, err := cidr.Subnet(base, bits-pool.Bits(), n)
	if err != nil {
		return netip.Prefix{}, false
	}
	first, _ := netip.AddrFromSlice(part.IP)
	return netip.PrefixFrom(first.Unmap(), bits), true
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
