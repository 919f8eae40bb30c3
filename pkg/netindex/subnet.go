package netindex

import (
	"math/bits"
	"net"
	"net/netip"

	"github.com/apparentlymart/go-cidr/cidr"
)

// These limits and conventions are kubeadm's.
const (
	// maxNodeBits is how much longer than the pod range's prefix a node's may be.
	maxNodeBits        = 16
	maxServiceHostBits = 20
	dnsOffset          = 10
)

// NodeMask returns the prefix length of each node's part of a pod range. A part has twice as many
// addresses as the node has pods, so that an address is not reused at once: 110 pods make a /24.
// In IPv6 it is a /64 wherever the pod range is larger than that.
func NodeMask(pods netip.Prefix, maxPods int) (int, error) {
	if err := checkCIDR(pods); err != nil {
		return 0, err
	}
	if maxPods < 1 || maxPods > 1<<16 {
		return 0, invalid("%d is not a maximum of pods for a node", maxPods).Fix("Use a number from 1 to %d.", 1<<16)
	}
	// The network, gateway and broadcast addresses matter only to the very smallest.
	mask := pods.Addr().BitLen() - bitsFor(max(2*maxPods, maxPods+3))
	if pods.Addr().Is6() && pods.Bits() < 64 {
		mask = 64
	}
	if mask < pods.Bits() {
		return 0, invalid("the pod range %s is too small for even one node: %d pods need a /%d", pods, maxPods, mask).
			Fix("Use a larger range, or fewer pods on a node.")
	}
	return min(mask, pods.Bits()+maxNodeBits), nil
}

// CheckPodRange returns a fault.Invalid error unless pods has a part of the length mask for each of so
// many nodes. Parts that overlap services, which may be zero, do not count.
func CheckPodRange(pods, services netip.Prefix, mask, nodes int) error {
	if err := checkMask(pods, mask); err != nil {
		return err
	}
	room, beside := 1<<(mask-pods.Bits()), ""
	if services.Overlaps(pods) {
		room -= 1 << max(0, mask-max(services.Bits(), pods.Bits()))
		beside = " beside the service range " + services.String()
	}
	if nodes > room {
		return invalid("the pod range %s is too small for %d nodes with a /%d each: it holds %d%s", pods, nodes, mask, room, beside).
			Fix("Use a larger range, or fewer pods on a node.")
	}
	return nil
}

// NodeRange returns the n-th part of the length mask of a pod range, counting from 0.
func NodeRange(pods netip.Prefix, mask, n int) (netip.Prefix, error) {
	if err := checkMask(pods, mask); err != nil {
		return netip.Prefix{}, err
	}
	if n < 0 || n >= 1<<(mask-pods.Bits()) {
		return netip.Prefix{}, invalid("the pod range %s has no /%d with the number %d", pods, mask, n).Fix("Use a larger range.")
	}
	part, err := cidr.Subnet(ipNet(pods), mask-pods.Bits(), n)
	if err != nil {
		return netip.Prefix{}, err
	}
	return netip.PrefixFrom(fromIP(part.IP, pods), mask), nil
}

func checkMask(pods netip.Prefix, mask int) error {
	if err := checkCIDR(pods); err != nil {
		return err
	}
	if longest := min(pods.Bits()+maxNodeBits, pods.Addr().BitLen()); mask < pods.Bits() || mask > longest {
		return invalid("the pod range %s cannot be split into a /%d for each node", pods, mask).
			Fix("Use another range, or a node mask from %d to %d.", pods.Bits(), longest)
	}
	return nil
}

// ServiceSize returns the prefix length of the smallest range, in the IP family of the given address,
// that holds maxServices services and the DNS address.
func ServiceSize(family netip.Addr, maxServices int) (int, error) {
	if !family.IsValid() {
		return 0, checkAddress(family)
	}
	hostBits, err := serviceHostBits(maxServices)
	return family.BitLen() - hostBits, err
}

func serviceHostBits(maxServices int) (int, error) {
	// The first and the last address are not given to services.
	if most := 1<<maxServiceHostBits - 2; maxServices < 1 || maxServices > most {
		return 0, invalid("%d is not a maximum of services", maxServices).Fix("Use a number from 1 to %d.", most)
	}
	return bitsFor(max(maxServices, dnsOffset) + 2), nil
}

// ServiceRange carves a range for maxServices from the end of a cluster's range, away from the nodes' parts.
func ServiceRange(cluster netip.Prefix, maxServices int) (netip.Prefix, error) {
	if err := checkCIDR(cluster); err != nil {
		return netip.Prefix{}, err
	}
	size, err := ServiceSize(cluster.Addr(), maxServices)
	if err != nil {
		return netip.Prefix{}, err
	}
	if size <= cluster.Bits() {
		return netip.Prefix{}, invalid("%s is too small to spare a /%d for %d services", cluster, size, maxServices).
			Fix("Use a larger range, or fewer services.")
	}
	return widen(single(lastAddress(cluster)), size), nil
}

// DNSAddress returns the address of the cluster's DNS service: the tenth of the service range.
func DNSAddress(services netip.Prefix) (netip.Addr, error) {
	if err := checkCIDR(services); err != nil {
		return netip.Addr{}, err
	}
	ip, err := cidr.Host(ipNet(services), dnsOffset)
	if err != nil {
		return netip.Addr{}, invalid("the service range %s is too small for the DNS address", services).
			Fix("Use a /%d or larger.", services.Addr().BitLen()-bitsFor(dnsOffset+1))
	}
	return fromIP(ip, services), nil
}

// Layout says what the addresses of a subnet are for.
type Layout struct {
	// Gateway follows the network address. A subnet of one or two addresses has neither.
	Gateway netip.Addr `json:"gateway,omitzero"`
	// First and Last bound the usable addresses: those past the gateway, but for IPv4's broadcast address.
	First netip.Addr `json:"first"`
	Last  netip.Addr `json:"last"`
}

// LayoutOf returns the gateway and the usable range of a subnet.
func LayoutOf(subnet netip.Prefix) (Layout, error) {
	if err := checkCIDR(subnet); err != nil {
		return Layout{}, err
	}
	network, last := subnet.Addr(), lastAddress(subnet)
	if network.BitLen()-subnet.Bits() < 2 {
		return Layout{First: network, Last: last}, nil
	}
	if last.Is4() {
		last = last.Prev()
	}
	return Layout{Gateway: network.Next(), First: network.Next().Next(), Last: last}, nil
}

func usable(subnet netip.Prefix, a netip.Addr) bool {
	layout, err := LayoutOf(subnet)
	return err == nil && layout.First.Compare(a) <= 0 && a.Compare(layout.Last) <= 0
}

// unusable returns the addresses of a subnet that lie outside its usable range.
func unusable(subnet netip.Prefix) (outside []netip.Prefix) {
	for _, a := range []netip.Addr{subnet.Addr(), subnet.Addr().Next(), lastAddress(subnet)} {
		if subnet.Contains(a) && !usable(subnet, a) {
			outside = append(outside, single(a))
		}
	}
	return outside
}

// bitsFor returns how many bits it takes to number n things.
func bitsFor(n int) int { return bits.Len(uint(n - 1)) }

func lastAddress(p netip.Prefix) netip.Addr {
	_, last := cidr.AddressRange(ipNet(p))
	return fromIP(last, p)
}

func ipNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}

// fromIP returns ip in the family of p, since a net.IP does not tell IPv4 from IPv4 mapped into IPv6.
func fromIP(ip net.IP, p netip.Prefix) netip.Addr {
	if p.Addr().Is4() {
		return netip.AddrFrom4([4]byte(ip.To4()))
	}
	return netip.AddrFrom16([16]byte(ip.To16()))
}
