package netindex

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

// draft is an index with a request's changes laid over it.
type draft struct {
	index   Index
	request Request
	// err is the first failure to read the index. What could not be read counts as empty meanwhile.
	err error

	// before and granted have an element for each ask.
	before  []*Lease
	granted []Lease
	dropped []Lease
	freed   map[leaseID]bool

	pages  map[pageID]*page
	opened []*page
	pools  []Pool

	// typed and static are what the request asks for by value. Its own choices keep clear of them.
	typed  []netip.Prefix
	static PortSet
}

func newDraft(index Index, request Request) *draft {
	d := &draft{
		index:   index,
		request: request,
		before:  make([]*Lease, len(request.Asks)),
		granted: make([]Lease, len(request.Asks)),
		freed:   map[leaseID]bool{},
		pages:   map[pageID]*page{},
	}
	for _, ask := range request.Asks {
		if ask.Range != nil && ask.Range.CIDR.IsValid() {
			d.typed = append(d.typed, ask.Range.CIDR)
		}
		if ask.Ports != nil {
			for _, port := range ask.Ports.Ports {
				if !port.Dynamic {
					d.static = append(d.static, PortRange{port.Number, port.Number})
				}
			}
		}
	}
	d.static = d.static.merged()
	return d
}

// read calls one of the index's methods, unless one has failed.
func read[K, V any](d *draft, get func(K) (V, error), key K) (value V) {
	if d.err == nil {
		value, d.err = get(key)
	}
	return value
}

func (d *draft) lease(owner Owner, name string) (lease *Lease) {
	if d.err == nil {
		lease, d.err = d.index.Lease(owner, name)
	}
	return lease
}

// take makes lease the answer to the i-th ask.
func (d *draft) take(i int, lease Lease) {
	ask := d.request.Asks[i]
	lease.Owner, lease.Name, lease.Kind = ask.Owner, ask.Name, ask.demand().kind()
	d.granted[i] = lease
	d.count(lease, +1)
}

func (d *draft) free(lease Lease) {
	d.freed[lease.id()] = true
	d.count(lease, -1)
}

// count enters a lease in the pages, or strikes it out. Nothing else changes them for good.
func (d *draft) count(lease Lease, delta int) {
	switch lease.Kind {
	case KindRange:
		d.countRange(lease.Range, lease.Pool != "", delta)
	case KindAddress:
		d.countAddress(lease, delta)
	case KindPorts:
		d.countPorts(lease, delta)
	case KindNodePort, KindRouterID:
		d.bitmap(lease.Place()).set(lease.Number, delta > 0)
	case KindBandwidth:
		d.meter(lease).add(delta * lease.Mbits)
	default:
		d.err = cmp.Or(d.err, error(invalid("%s holds %s, a lease of the unknown kind %q", lease.Owner, lease.Name, lease.Kind).
			Fix("Use a newer Slipway.")))
	}
}

// holder names the lease at a place that matches, or any lease there if match is nil.
func (d *draft) holder(place string, match func(Lease) bool) string {
	stored := slices.DeleteFunc(slices.Clone(read(d, d.index.Tenants, place)), func(l Lease) bool { return d.freed[l.id()] })
	for _, lease := range slices.Concat(d.granted, stored) {
		if lease.Kind != "" && lease.Place() == place && (match == nil || match(lease)) {
			return fmt.Sprintf("%s (%s)", lease.Owner, lease.Name)
		}
	}
	return "an unknown owner"
}
