package netindex

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"
)

// PortsAsk is for ports that are all on one address: the first on which all of them can be had.
type PortsAsk struct {
	Host Host `json:"host,omitzero"`
	// Network limits the host's addresses to those of one of its networks.
	Network string `json:"network,omitempty"`
	// Subnet stands in for the host's addresses and networks. Its usable addresses are tried in order,
	// but for those that are leased as addresses or lie in a drawn range.
	Subnet netip.Prefix `json:"subnet,omitzero"`
	Ports  []Port       `json:"ports"`
}

// portMaps gives the bitmaps of an address, one for each protocol.
type portMaps func(Protocol) bitmap

func (d *draft) portMaps(scope string, address netip.Addr) portMaps {
	var last bitmap
	var lastProtocol Protocol
	// Building the key takes longer than choosing a port, and most asks have one protocol.
	return func(protocol Protocol) bitmap {
		if protocol != lastProtocol {
			last, lastProtocol = d.bitmap(string(protocol)+" "+scope+" "+address.String()), protocol
		}
		return last
	}
}

// crowded holds addresses that were chosen from a subnet for a static port, so that the next ask for
// that port passes over them all at once. It is only a shortcut: the bitmaps decide.
func (d *draft) crowded(scope string, ports []Port) (tree, bool) {
	i := slices.IndexFunc(ports, Port.static)
	if i < 0 {
		return tree{}, false
	}
	return tree{d, "crowded " + scope + " " + ports[i].socket().String()}, true
}

func (d *draft) countPorts(lease Lease, delta int) {
	maps := d.portMaps(lease.Scope, lease.Address)
	for _, port := range lease.Ports {
		taken := maps(port.Protocol)
		wasEmpty := taken.empty()
		if taken.set(port.Number, delta > 0); taken.empty() != wasEmpty {
			d.inhabited(lease.Scope).add(single(lease.Address), delta)
		}
	}
	if lease.Subnet.IsValid() {
		if crowded, ok := d.crowded(lease.Scope, lease.Ports); ok {
			crowded.add(single(lease.Address), delta)
		}
	}
}

func (*PortsAsk) kind() Kind { return KindPorts }

func (p *PortsAsk) turn() turn {
	switch static := slices.ContainsFunc(p.Ports, Port.static); {
	case static && len(p.Host.Addresses) == 1:
		return noChoice
	case static || len(p.Host.Addresses) == 1:
		return someChoice
	default:
		return freeChoice
	}
}

func (p *PortsAsk) validate(ask Ask) error {
	if err := cmp.Or(p.Host.validate(), checkPorts(p.Ports)); err != nil {
		return err
	}
	if p.Subnet != (netip.Prefix{}) {
		if len(p.Host.Addresses) > 0 || len(p.Host.Networks) > 0 || p.Network != "" {
			return invalid("it has a subnet as well as a host's addresses or networks").Fix("Give only one of the two.")
		}
		return checkCIDR(p.Subnet)
	}
	if _, ok := p.Host.network(p.Network); !ok {
		return invalid("the host has no network %q", p.Network).Fix("Describe it among the host's networks.")
	}
	for range p.hostAddresses(ask) {
		return nil
	}
	return invalid("it has no address to put the ports on").
		Fix("Give a subnet, or a host with an address that is in the network asked for and not to be avoided.")
}

func (p *PortsAsk) hostAddresses(ask Ask) iter.Seq[netip.Addr] {
	return func(yield func(netip.Addr) bool) {
		network, _ := p.Host.network(p.Network)
		for _, address := range p.Host.Addresses {
			if network.has(address) && !ask.avoids(single(address.IP)) && !yield(address.IP) {
				return
			}
		}
	}
}

func (p *PortsAsk) addresses(d *draft, ask Ask) iter.Seq[netip.Addr] {
	if !p.Subnet.IsValid() {
		return p.hostAddresses(ask)
	}
	return func(yield func(netip.Addr) bool) {
		trees := []tree{d.drawn(), d.addresses(ask.Scope)}
		if crowded, ok := d.crowded(ask.Scope, p.Ports); ok {
			trees = append(trees, crowded)
		}
		for block := range freeBlocks(p.Subnet, p.Subnet.Addr().BitLen(), slices.Concat(ask.Avoid, unusable(p.Subnet)), trees...) {
			if !yield(block.Addr()) {
				return
			}
		}
	}
}

func (p *PortsAsk) keep(_ *draft, ask Ask, was Lease) (Lease, bool) {
	offered := usable(p.Subnet, was.Address) && !ask.avoids(single(was.Address)) ||
		slices.Contains(slices.Collect(p.hostAddresses(ask)), was.Address)
	if !offered || was.Scope != ask.Scope || len(was.Ports) != len(p.Ports) {
		return Lease{}, false
	}
	// A dynamic port is known by its label, and among equal labels by its position.
	static, held := map[socket]bool{}, map[Port][]int{}
	for _, port := range p.Ports {
		static[port.socket()] = true
	}
	for _, port := range was.Ports {
		if key := (Port{Label: port.Label, Protocol: port.Protocol}); !static[port.socket()] {
			held[key] = append(held[key], port.Number)
		}
	}
	lease := Lease{Kind: KindPorts, Scope: ask.Scope, Subnet: p.Subnet, Address: was.Address}
	reserved := p.Host.reserved(was.Address)
	for _, port := range p.Ports {
		if port.Dynamic {
			key := Port{Label: port.Label, Protocol: port.socket().protocol}
			if len(held[key]) == 0 || !p.Host.dynamic().contains(held[key][0]) {
				return Lease{}, false
			}
			port.Number, held[key] = held[key][0], held[key][1:]
		}
		if reserved.contains(port.Number) {
			return Lease{}, false
		}
		lease.Ports = append(lease.Ports, port.settled())
	}
	return lease, lease.sameValue(was)
}

func (p *PortsAsk) choose(d *draft, ask Ask) (Lease, error) {
	if p.Subnet.IsValid() {
		// What fails on an address with nothing on it would fail on all 2^64 of them.
		blank := d.portMaps(ask.Scope, netip.Addr{})
		if _, misfit := p.fit(d, blank, p.Host.Reserved.merged()); misfit != nil {
			return Lease{}, p.explain(d, Lease{Scope: ask.Scope}, *misfit, "")
		}
	}
	var (
		first       Lease
		firstMisfit *Port
		tried       int
	)
	for address := range p.addresses(d, ask) {
		lease := Lease{Kind: KindPorts, Scope: ask.Scope, Subnet: p.Subnet, Address: address}
		var misfit *Port
		if lease.Ports, misfit = p.fit(d, d.portMaps(ask.Scope, address), p.Host.reserved(address)); misfit == nil {
			return lease, nil
		}
		if tried++; tried == 1 {
			first, firstMisfit = lease, misfit
		}
	}
	switch {
	case tried == 0:
		return Lease{}, p.explainSubnet(d, ask)
	case tried > 1 || p.Subnet.IsValid():
		return Lease{}, p.explain(d, first, *firstMisfit, ", and no other address has room")
	default:
		return Lease{}, p.explain(d, first, *firstMisfit, "")
	}
}

// fit numbers the ports for one address, or returns the one that cannot be had there.
// It leaves the bitmaps as they were.
func (p *PortsAsk) fit(d *draft, maps portMaps, reserved PortSet) (_ []Port, misfit *Port) {
	ports := make([]Port, len(p.Ports))
	defer func() {
		for _, port := range ports {
			if port.Number != 0 {
				maps(port.Protocol).set(port.Number, false)
			}
		}
	}()
	for _, dynamic := range []bool{false, true} {
		for i, port := range p.Ports {
			if port.Dynamic != dynamic {
				continue
			}
			taken := maps(port.socket().protocol)
			var ok bool
			if !dynamic {
				ok = !taken.has(port.Number) && !reserved.contains(port.Number)
			} else if port.Number, ok = taken.lowest(p.Host.dynamic(), reserved, d.static); !ok {
				// Another ask's static port may be meant for another address.
				port.Number, ok = taken.lowest(p.Host.dynamic(), reserved)
			}
			if !ok {
				return nil, &p.Ports[i]
			}
			taken.set(port.Number, true)
			ports[i] = port.settled()
		}
	}
	return ports, nil
}

// explain says why port cannot be had on the address of lease, or on any if it has none.
func (p *PortsAsk) explain(d *draft, lease Lease, port Port, more string) error {
	where := "every address of " + p.Subnet.String()
	if lease.Address.IsValid() {
		where = lease.Address.String() + inScope(lease.Scope)
	}
	if port.Dynamic {
		return invalid("the dynamic %s ports %s on %s are %w%s", port.socket().protocol, p.Host.dynamic(), where, ErrExhausted, more).
			Fix("Widen the host's dynamic range, or release a lease; `slipway alloc list` shows them.")
	}
	if p.Host.reserved(lease.Address).contains(port.Number) {
		return invalid("port %s on %s is %w: it is reserved%s", port.socket(), where, ErrTaken, more).
			Fix("Choose another port, or take this one out of the reserved ranges.")
	}
	holder := d.holder(lease.Place(), func(l Lease) bool {
		return slices.ContainsFunc(l.Ports, func(held Port) bool { return held.socket() == port.socket() })
	})
	return invalid("port %s on %s is %w: it is held by %s%s", port.socket(), where, ErrTaken, holder, more).
		Fix("Choose another port or address, or release that lease.")
}

// explainSubnet says why a subnet has no address that is even worth a try.
func (p *PortsAsk) explainSubnet(d *draft, ask Ask) error {
	if crowded, ok := d.crowded(ask.Scope, p.Ports); ok {
		if taken, ok := crowded.overlapping(p.Subnet); ok {
			port := p.Ports[slices.IndexFunc(p.Ports, Port.static)]
			lease := Lease{Kind: KindPorts, Scope: ask.Scope, Address: taken.Addr()}
			return p.explain(d, lease, port, fmt.Sprintf(", and no other address of %s has room", p.Subnet))
		}
	}
	return invalid("%s is %w: none of its usable addresses is free", p.Subnet, ErrExhausted).
		Fix("Use a larger range, or release a lease; `slipway alloc list` shows them.")
}
