package spec

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

var (
	defaultPods     = netip.MustParsePrefix("10.244.0.0/16")
	defaultServices = netip.MustParsePrefix("10.96.0.0/12")
)

// kubeadm wants a Service range of at least 10 addresses, and at most 20 bits of them.
const minServiceBits, maxServiceBits = 4, 20

// Prefixes returns the ranges, the primary family first.
func (r Ranges) Prefixes() []netip.Prefix {
	var prefixes []netip.Prefix
	for _, one := range r {
		prefixes = append(prefixes, one.CIDR)
	}
	return prefixes
}

// known reports whether every range has its CIDR.
func (r Ranges) known() bool {
	return !slices.ContainsFunc(r, func(one Range) bool { return !one.CIDR.IsValid() })
}

func (r Ranges) with(prefixes []netip.Prefix) Ranges {
	r = slices.Clone(r)
	for i := range r {
		r[i].CIDR = prefixes[i]
	}
	return r
}

// families names the ranges' IP families, in order.
func (r Ranges) families() string {
	names := make([]string, len(r))
	for i, one := range r {
		names[i] = "IPv6"
		if one.CIDR.Addr().Is4() {
			names[i] = "IPv4"
		}
	}
	return strings.Join(names, " then ")
}

func decodePrefix(at *place) netip.Prefix {
	s, _ := at.text("a range such as 10.244.0.0/16")
	p, err := netip.ParsePrefix(s)
	switch {
	case err != nil || p.Addr().Is4In6():
		at.fault("%s is not a range such as 10.244.0.0/16 or fd00:10:244::/56", quote(s))
	case p != p.Masked():
		at.fault("%s has host bits set; did you mean %s?", p, p.Masked())
	case !p.Addr().IsGlobalUnicast():
		at.fault("%s cannot be routed between nodes; choose a private range", p)
	}
	return p
}

func (n *Network) complete(at *place) {
	n.Plugin = choose(at.key("plugin"), cmp.Or(n.Plugin, Bridge), Bridge, Flannel, Calico, Canal, Cilium, Weave, ACI, NoPlugin)
	n.DNSDomain = strings.TrimSuffix(strings.ToLower(cmp.Or(n.DNSDomain, "cluster.local")), ".")
	if !isDNSName(n.DNSDomain) {
		at.key("dnsDomain").fault("%s is not a valid domain; %s", quote(n.DNSDomain), dnsNameRule)
	}

	pods, services := at.key("podCIDR"), at.key("serviceCIDR")
	n.PodCIDR.complete(pods, defaultPods)
	n.ServiceCIDR.complete(services, defaultServices)
	if slices.ContainsFunc(n.PodCIDR, func(r Range) bool { return r.MaxServices != 0 }) {
		pods.fault("maxServices belongs in serviceCIDR")
	}
	if services.sound() && n.ServiceCIDR.known() {
		checkServiceSize(services, n.ServiceCIDR)
	}
	switch {
	case !pods.sound() || !services.sound():
	case n.PodCIDR.known() && n.ServiceCIDR.known():
		n.checkPair(pods, services)
	case len(n.PodCIDR) != len(n.ServiceCIDR):
		services.fault("give as many ranges as podCIDR has, one for each IP family")
	}
}

func (r *Ranges) complete(at *place, fallback netip.Prefix) {
	if len(*r) == 0 {
		*r = Ranges{{CIDR: fallback}}
	}
	var firstIPs []netip.Addr
	for _, one := range *r {
		firstIPs = append(firstIPs, one.CIDR.Addr())
	}
	if at.sound() && (len(*r) > 2 || (r.known() && !onePerFamily(firstIPs))) {
		at.fault("give at most one IPv4 and one IPv6 range")
	}
}

func checkServiceSize(at *place, ranges Ranges) {
	for _, p := range ranges.Prefixes() {
		width := p.Addr().BitLen()
		if bits := width - p.Bits(); bits < minServiceBits || bits > maxServiceBits {
			at.fault("kubeadm refuses a Service range the size of %s; use /%d to /%d", p, width-maxServiceBits, width-minServiceBits)
		}
	}
}

func (n *Network) checkPair(pods, services *place) {
	podFamilies, serviceFamilies := n.PodCIDR.families(), n.ServiceCIDR.families()
	switch {
	case podFamilies == serviceFamilies:
	case !services.given():
		services.faultAt(pods.pos, "is required, because podCIDR is %s and the default is IPv4; give the same families", podFamilies)
		return
	case !pods.given():
		pods.faultAt(services.pos, "is required, because serviceCIDR is %s and the default is IPv4; give the same families", serviceFamilies)
		return
	default:
		services.fault("is %s, but podCIDR is %s; give the same families in the same order", serviceFamilies, podFamilies)
		return
	}
	for i, pod := range n.PodCIDR.Prefixes() {
		switch service := n.ServiceCIDR[i].CIDR; {
		case !pod.Overlaps(service), n.ServiceCIDR[i].MaxServices != 0:
		case services.given():
			services.fault("%s overlaps podCIDR %s; change one of them", service, pod)
		default:
			pods.fault("%s overlaps the default serviceCIDR %s; change one of them", pod, service)
		}
	}
}

// checkClearOf reports the first host inside the ranges, whose traffic the cluster would capture.
func (r Ranges) checkClearOf(at *place, hosts []Host, list *place) {
	if !at.sound() {
		return
	}
	for _, p := range r.Prefixes() {
		for i := range hosts {
			ips, host := hosts[i].ips(), list.index(i)
			switch inside := slices.IndexFunc(ips, p.Contains); {
			case inside < 0:
			case at.given():
				at.fault("%s contains %s, the address of %s; choose a range that no host is in", p, ips[inside], host)
			default:
				at.faultAt(host.pos, "the default, %s, contains this host's address %s; set a range that no host is in", p, ips[inside])
			}
		}
	}
}
