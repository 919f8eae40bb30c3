package netindex

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Kind says what a lease is of.
type Kind string

// The kinds of lease, one for each kind of ask.
const (
	KindRange     Kind = "range"
	KindAddress   Kind = "address"
	KindPorts     Kind = "ports"
	KindNodePort  Kind = "nodePort"
	KindRouterID  Kind = "routerID"
	KindBandwidth Kind = "bandwidth"
)

var kinds = []Kind{KindRange, KindAddress, KindPorts, KindNodePort, KindRouterID, KindBandwidth}

// Lease is what an ask was granted.
type Lease struct {
	Owner Owner  `json:"owner"`
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	// Request is the ID of the request that made the lease. One that merely keeps it leaves no trace.
	Request string `json:"request"`
	// Scope is the ask's. That of a NodePort is its cluster.
	Scope string `json:"scope,omitempty"`

	// Pool, Subnet or CarvedFrom says what the lease was chosen from. One typed by hand has none.
	Pool       string       `json:"pool,omitempty"`
	Subnet     netip.Prefix `json:"subnet,omitzero"`
	CarvedFrom string       `json:"carvedFrom,omitempty"`

	Range netip.Prefix `json:"range,omitzero"`
	// Address is a single address, or the one that Ports are on.
	Address netip.Addr `json:"address,omitzero"`
	// Ports are in the order of the ask, each with its number and protocol.
	Ports []Port `json:"ports,omitempty"`
	// Number is a NodePort or a router ID.
	Number int    `json:"number,omitempty"`
	Device string `json:"device,omitempty"`
	Mbits  int    `json:"mbits,omitempty"`
}

type leaseID struct {
	owner Owner
	name  string
}

func (l Lease) id() leaseID { return leaseID{l.Owner, l.Name} }

// String returns what is leased, for people.
func (l Lease) String() string {
	var text string
	switch l.Kind {
	case KindRange:
		text = l.Range.String()
	case KindAddress:
		text = l.Address.String()
	case KindPorts:
		text = formatPorts(l.Ports) + " on " + l.Address.String()
	case KindBandwidth:
		text = fmt.Sprintf("%d Mbit/s of %s", l.Mbits, l.Device)
	default:
		text = strconv.Itoa(l.Number)
	}
	return text + inScope(l.Scope)
}

func inScope(scope string) string {
	if scope == "" {
		return ""
	}
	return " in " + scope
}

// Place is the key that a lease shares with those that it could collide with. See [Index].
func (l Lease) Place() string {
	var where string
	switch l.Kind {
	case KindRange:
		// A range that is not drawn collides only by meeting one that is, so nobody looks for it.
		if l.Pool != "" {
			return drawnPlace(l.Range)
		}
	case KindAddress:
		if l.Pool != "" {
			return drawnPlace(single(l.Address))
		}
		where = l.Address.String()
	case KindPorts:
		where = l.Address.String()
	case KindBandwidth:
		where = l.Device
	}
	return strings.Join([]string{string(l.Kind), l.Scope, where}, " ")
}

func drawnPlace(p netip.Prefix) string { return "drawn " + p.String() }

// sameValue reports whether two leases hold the same thing, however they came by it.
func (l Lease) sameValue(m Lease) bool {
	sockets := func(ports []Port) (all []socket) {
		for _, port := range ports {
			all = append(all, port.socket())
		}
		slices.SortFunc(all, socket.compare)
		return all
	}
	return l.Kind == m.Kind && l.Scope == m.Scope && l.Range == m.Range && l.Address == m.Address &&
		l.Number == m.Number && l.Device == m.Device && l.Mbits == m.Mbits && slices.Equal(sockets(l.Ports), sockets(m.Ports))
}

// Grant is the answer to a request.
type Grant struct {
	// Leases has a lease for each ask, in the order of the asks.
	Leases []Lease `json:"leases"`
}

// Lease returns the answer to one ask.
func (g Grant) Lease(owner Owner, name string) (Lease, bool) {
	for _, lease := range g.Leases {
		if lease.id() == (leaseID{owner, name}) {
			return lease, true
		}
	}
	return Lease{}, false
}

// Filter matches the leases that agree with all of its fields that are set.
type Filter struct {
	// Owner also matches, for a cluster, its hosts and add-ons.
	Owner Owner  `json:"owner,omitempty"`
	Name  string `json:"name,omitempty"`
	Kind  Kind   `json:"kind,omitempty"`
	Pool  string `json:"pool,omitempty"`
}

// Validate returns a fault.Invalid error for a filter that no lease could ever match.
func (f Filter) Validate() error {
	if f.Owner != "" {
		if _, err := ParseOwner(string(f.Owner)); err != nil {
			return err
		}
	}
	if f.Kind != "" && !slices.Contains(kinds, f.Kind) {
		return invalid("%q is not a kind of lease", f.Kind).Fix("Use one of %v.", kinds)
	}
	if err := checkOptionalWord("name", f.Name); err != nil {
		return err
	}
	return checkOptionalWord("pool", f.Pool)
}
