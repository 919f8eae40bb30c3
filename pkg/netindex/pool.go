package netindex

import (
	"cmp"
	"net/netip"
	"strings"
)

// Pool is a named range that ranges and addresses are drawn from.
type Pool struct {
	Name string       `json:"name"`
	CIDR netip.Prefix `json:"cidr"`
}

// Validate returns a fault.Invalid error unless the pool is well-formed and can stand beside the others.
func (p Pool) Validate(others ...Pool) error {
	if err := cmp.Or(checkWord("pool name", p.Name), checkCIDR(p.CIDR)); err != nil {
		return err
	}
	for _, other := range others {
		switch {
		case other == p:
		case other.Name == p.Name:
			return invalid("pool %s exists already, as %s", other.Name, other.CIDR).Fix("Use another name, or remove that pool first.")
		case other.CIDR.Overlaps(p.CIDR):
			return invalid("%s overlaps pool %s (%s)", p.CIDR, other.Name, other.CIDR).Fix("Use a range that no pool has.")
		}
	}
	return nil
}

func (d *draft) pool(name string) (netip.Prefix, error) {
	if d.pools == nil && d.err == nil {
		d.pools, d.err = d.index.Pools()
	}
	var names []string
	for _, pool := range d.pools {
		if pool.Name == name {
			return pool.CIDR, nil
		}
		names = append(names, pool.Name)
	}
	remedy := "Add it with `slipway alloc pool add`"
	if len(names) > 0 {
		remedy += ", or use one of " + strings.Join(names, ", ")
	}
	return netip.Prefix{}, invalid("there is no pool %q", name).Fix("%s.", remedy)
}
