package netindex

import (
	"cmp"
	"net/netip"
	"slices"
)

// Host describes where ports can be had. It is part of an ask; the index knows only addresses.
type Host struct {
	// Addresses are tried in order.
	Addresses []HostAddress `json:"addresses,omitempty"`
	Networks  []Network     `json:"networks,omitempty"`
	// Reserved ports are never granted, on any network.
	Reserved PortSet `json:"reserved,omitempty"`
	// Dynamic is where dynamic ports come from: 20000-29999, below the NodePorts, by default.
	Dynamic PortRange `json:"dynamic,omitzero"`
}

// HostAddress is an address of a host.
type HostAddress struct {
	IP        netip.Addr `json:"ip"`
	Interface string     `json:"interface,omitempty"`
}

// Network names the addresses of a host that are on an interface, in a CIDR, or both.
type Network struct {
	Name      string       `json:"name"`
	Interface string       `json:"interface,omitempty"`
	CIDR      netip.Prefix `json:"cidr,omitzero"`
	// Reserved ports are never granted on these addresses, whichever network is asked for.
	Reserved PortSet `json:"reserved,omitempty"`
}

func (n Network) has(a HostAddress) bool {
	return (n.Interface == "" || n.Interface == a.Interface) && (!n.CIDR.IsValid() || n.CIDR.Contains(a.IP))
}

func (h Host) dynamic() PortRange { return cmp.Or(h.Dynamic, PortRange{20000, 29999}) }

// network returns the network with a name. The one without a name has all addresses.
func (h Host) network(name string) (Network, bool) {
	if i := slices.IndexFunc(h.Networks, func(n Network) bool { return n.Name == name }); i >= 0 {
		return h.Networks[i], true
	}
	return Network{}, name == ""
}

func (h Host) reserved(ip netip.Addr) PortSet {
	reserved := slices.Clip(h.Reserved)
	for _, network := range h.Networks {
		if slices.ContainsFunc(h.Addresses, func(a HostAddress) bool { return a.IP == ip && network.has(a) }) {
			reserved = append(reserved, network.Reserved...)
		}
	}
	return reserved.merged()
}

func (h Host) validate() error {
	for _, address := range h.Addresses {
		if err := checkAddress(address.IP); err != nil {
			return err
		}
	}
	for i, network := range h.Networks {
		if err := network.validate(); err != nil {
			return err
		}
		if slices.ContainsFunc(h.Networks[:i], func(n Network) bool { return n.Name == network.Name }) {
			return invalid("the host has two networks named %s", network.Name).Fix("Give each a name of its own.")
		}
	}
	return cmp.Or(h.Reserved.validate(), h.dynamic().validate())
}

func (n Network) validate() error {
	err := cmp.Or(checkWord("network name", n.Name), n.Reserved.validate())
	switch {
	case n.CIDR != netip.Prefix{}:
		return cmp.Or(err, checkCIDR(n.CIDR))
	case err == nil && n.Interface == "":
		return invalid("network %s does not say which addresses it has", n.Name).Fix("Give it an interface or a CIDR.")
	}
	return err
}
