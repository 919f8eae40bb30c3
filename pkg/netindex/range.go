package netindex

import (
	"cmp"
	"net/netip"
	"slices"
)

// RangeAsk is for a range of addresses, given in one of three ways.
type RangeAsk struct {
	// CIDR is a range typed by hand. It may overlap others of its sort, but none that was drawn.
	CIDR netip.Prefix `json:"cidr,omitzero"`

	// Pool draws the lowest range with the prefix length Size that overlaps no other lease.
	Pool string `json:"pool,omitempty"`
	Size int    `json:"size,omitempty"`

	// CarveFrom takes room for MaxServices from the end of another range that the owner asks for.
	CarveFrom   string `json:"carveFrom,omitempty"`
	MaxServices int    `json:"maxServices,omitempty"`
}

// ranges holds every leased range and address. A pool draws around them.
func (d *draft) ranges() tree { return tree{d, "ranges"} }

// drawn holds those that came from a pool. Nothing may be typed over them.
func (d *draft) drawn() tree { return tree{d, "drawn"} }

func (d *draft) countRange(p netip.Prefix, drawn bool, delta int) {
	d.ranges().add(p, delta)
	if drawn {
		d.drawn().add(p, delta)
	}
}

func (*RangeAsk) kind() Kind { return KindRange }

func (r *RangeAsk) turn() turn {
	switch {
	case r.Pool != "":
		return freeChoice
	case r.CarveFrom != "":
		return derived
	default:
		return noChoice
	}
}

func (r *RangeAsk) validate(Ask) error {
	switch {
	case !exactlyOne(r.CIDR != netip.Prefix{}, r.Pool != "" || r.Size != 0, r.CarveFrom != "" || r.MaxServices != 0):
		return invalid("it does not say in exactly one way which range it wants").
			Fix("Give a CIDR, or a pool and a size, or a range to carve from and the maximum services.")
	case r.CIDR != netip.Prefix{}:
		return checkCIDR(r.CIDR)
	case r.CarveFrom != "" || r.MaxServices != 0:
		_, err := serviceHostBits(r.MaxServices)
		return cmp.Or(checkWord("range to carve from", r.CarveFrom), err)
	case r.Size < 1 || r.Size > 128:
		return invalid("%d is not a size", r.Size).Fix("Give a prefix length, such as 16 for a /16.")
	default:
		return checkWord("pool name", r.Pool)
	}
}

func (r *RangeAsk) keep(d *draft, ask Ask, was Lease) (Lease, bool) {
	ok := r.Pool != "" && was.Range.Bits() == r.Size && !ask.avoids(was.Range) && d.mayRedraw(r.Pool, was.Range, was.Pool != "")
	return Lease{Pool: r.Pool, Range: was.Range}, ok
}

// mayRedraw reports whether p, which its owner has just given back, can count as drawn from a pool.
func (d *draft) mayRedraw(pool string, p netip.Prefix, wasDrawn bool) bool {
	within, err := d.pool(pool)
	rivals := d.ranges()
	if wasDrawn {
		// All that can lie in a drawn range is what its owner has carved from it.
		rivals = d.drawn()
	}
	return err == nil && contains(within, p) && !rivals.overlaps(p) && !slices.ContainsFunc(d.typed, p.Overlaps)
}

func (r *RangeAsk) choose(d *draft, ask Ask) (Lease, error) {
	switch {
	case r.Pool != "":
		return r.draw(d, ask)
	case r.CarveFrom != "":
		return r.carve(d, ask)
	default:
		return Lease{Range: r.CIDR}, cmp.Or(ask.checkAvoid(r.CIDR), d.checkNotDrawn(r.CIDR))
	}
}

func (r *RangeAsk) draw(d *draft, ask Ask) (Lease, error) {
	pool, err := d.pool(r.Pool)
	if err != nil {
		return Lease{}, err
	}
	if r.Size < pool.Bits() || r.Size > pool.Addr().BitLen() {
		return Lease{}, invalid("a /%d cannot be drawn from pool %s (%s)", r.Size, r.Pool, pool).
			Fix("Use a size from %d to %d.", pool.Bits(), pool.Addr().BitLen())
	}
	for block := range freeBlocks(pool, r.Size, ask.Avoid, d.ranges()) {
		return Lease{Pool: r.Pool, Range: block}, nil
	}
	return Lease{}, invalid("pool %s (%s) is %w: every /%d in it overlaps a lease or a range to avoid", r.Pool, pool, ErrExhausted, r.Size).
		Fix("Ask for a smaller range, use another pool, or release a lease; `slipway alloc list` shows them.")
}

func (r *RangeAsk) carve(d *draft, ask Ask) (Lease, error) {
	whole, _ := Grant{d.granted}.Lease(ask.Owner, r.CarveFrom)
	services, err := ServiceRange(whole.Range, r.MaxServices)
	if err != nil {
		return Lease{}, err
	}
	return Lease{CarvedFrom: r.CarveFrom, Range: services}, ask.checkAvoid(services)
}

func (d *draft) checkNotDrawn(p netip.Prefix) error {
	if drawn, ok := d.drawn().overlapping(p); ok {
		return invalid("%s is %w: %s was drawn from a pool by %s", short(p), ErrTaken, short(drawn), d.holder(drawnPlace(drawn), nil)).
			Fix("Choose another, or draw one from a pool.")
	}
	return nil
}

func checkCIDR(p netip.Prefix) error {
	switch {
	case !p.IsValid() || p.Bits() == 0 || p.Addr().Is4In6():
		return invalid("%q is not a usable range", p).Fix("Write it like 10.244.0.0/16 or fd00:10:244::/56.")
	case p != p.Masked():
		return invalid("%s does not start at the first address of its range", p).Fix("Write %s.", p.Masked())
	}
	return nil
}

// short leaves the prefix length off a single address.
func short(p netip.Prefix) string {
	if p.IsSingleIP() {
		return p.Addr().String()
	}
	return p.String()
}
