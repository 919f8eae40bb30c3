package netindex

import (
	"cmp"
	"net/netip"
	"slices"
)

// AddressAsk is for an address that no other lease in its scope has, such as a VIP. One field is set.
type AddressAsk struct {
	// IP is this very address.
	IP netip.Addr `json:"ip,omitzero"`
	// Subnet gives its lowest usable address that is free and has no ports leased on it.
	Subnet netip.Prefix `json:"subnet,omitzero"`
	// Pool does the same, and draws the address as it would a range.
	Pool string `json:"pool,omitempty"`
}

// addresses holds the addresses that are leased in a scope.
func (d *draft) addresses(scope string) tree { return tree{d, "addresses " + scope} }

// inhabited holds those, and also the ones with ports leased on them, which belong to some host.
func (d *draft) inhabited(scope string) tree { return tree{d, "inhabited " + scope} }

func (d *draft) countAddress(lease Lease, delta int) {
	p := single(lease.Address)
	d.countRange(p, lease.Pool != "", delta)
	d.addresses(lease.Scope).add(p, delta)
	d.inhabited(lease.Scope).add(p, delta)
}

func (*AddressAsk) kind() Kind { return KindAddress }

func (a *AddressAsk) turn() turn {
	if a.IP.IsValid() {
		return noChoice
	}
	return freeChoice
}

func (a *AddressAsk) validate(Ask) error {
	switch {
	case !exactlyOne(a.IP.IsValid(), a.Subnet != netip.Prefix{}, a.Pool != ""):
		return invalid("it does not say in exactly one way which address it wants").Fix("Give an IP, a subnet or a pool.")
	case a.IP.IsValid():
		return checkAddress(a.IP)
	case a.Pool != "":
		return checkWord("pool name", a.Pool)
	default:
		return checkCIDR(a.Subnet)
	}
}

// source returns the range to choose from, and the tree of what else in it is not to be had.
func (a *AddressAsk) source(d *draft) (netip.Prefix, tree, error) {
	if a.Pool == "" {
		return a.Subnet, d.drawn(), nil
	}
	pool, err := d.pool(a.Pool)
	return pool, d.ranges(), err
}

func (a *AddressAsk) lease(ask Ask, address netip.Addr) Lease {
	return Lease{Scope: ask.Scope, Pool: a.Pool, Subnet: a.Subnet, Address: address}
}

func (a *AddressAsk) keep(d *draft, ask Ask, was Lease) (Lease, bool) {
	p := single(was.Address)
	within, rivals, err := a.source(d)
	ok := err == nil && was.Scope == ask.Scope && usable(within, was.Address) && !ask.avoids(p) && !rivals.overlaps(p) &&
		(a.Pool == "" || d.mayRedraw(a.Pool, p, was.Pool != ""))
	return a.lease(ask, was.Address), ok
}

func (a *AddressAsk) choose(d *draft, ask Ask) (Lease, error) {
	if a.IP.IsValid() {
		lease, p := a.lease(ask, a.IP), single(a.IP)
		err := cmp.Or(ask.checkAvoid(p), d.checkNotDrawn(p))
		if err == nil && d.addresses(ask.Scope).overlaps(p) {
			lease.Kind = KindAddress
			err = invalid("%s is %w: it is held by %s", lease, ErrTaken, d.holder(lease.Place(), nil)).
				Fix("Choose another address, or release that lease.")
		}
		return lease, err
	}
	within, rivals, err := a.source(d)
	if err != nil {
		return Lease{}, err
	}
	avoid := slices.Concat(ask.Avoid, unusable(within))
	for p := range freeBlocks(within, within.Addr().BitLen(), avoid, rivals, d.inhabited(ask.Scope)) {
		return a.lease(ask, p.Addr()), nil
	}
	source := within.String()
	if a.Pool != "" {
		source = "pool " + a.Pool + " (" + source + ")"
	}
	return Lease{}, invalid("%s is %w: none of its usable addresses is free", source, ErrExhausted).
		Fix("Use a larger range, or release a lease; `slipway alloc list` shows them.")
}

func checkAddress(a netip.Addr) error {
	if !a.IsValid() || a.IsUnspecified() || a.Is4In6() || a.Zone() != "" {
		return invalid("%q is not a usable address", a).Fix("Write one address, like 192.0.2.10 or 2001:db8::10, without a zone.")
	}
	return nil
}
