// Package netindex hands out address ranges, addresses, ports, VRRP router IDs and bandwidth.
//
// [Choose] is a pure function of an [Index] and a [Request]. It writes nothing: it returns the [Change]
// that whoever keeps the index must make, in the transaction in which the index was read.
//
// What is taken is summed up in small pages, so a choice reads as much of an index with a million
// leases as of one with ten.
package netindex

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// These are in the chain of the errors that a caller may want to tell apart.
var (
	// ErrTaken is for something that another lease holds, or that is reserved.
	ErrTaken = errors.New("not free")
	// ErrExhausted is for a choice with nothing left to choose from.
	ErrExhausted = errors.New("exhausted")
	// ErrFixed is for an ask that would change a lease which it says must not change.
	ErrFixed = errors.New("must not change")
	// ErrReleased is for the repeat of a request that no longer holds all that it was granted.
	ErrReleased = errors.New("released or replaced")
)

// Index is a consistent view of the pools, and of all the changes made so far.
type Index interface {
	// Pools returns every pool.
	Pools() ([]Pool, error)
	// Lease returns what an owner holds under a name, or nil.
	Lease(owner Owner, name string) (*Lease, error)
	// Leases returns the leases that match, by owner and then by name.
	Leases(Filter) ([]Lease, error)
	// Tenants returns the leases with the given [Lease.Place]. It is called only to explain a refusal.
	Tenants(place string) ([]Lease, error)
	// Page returns the data of a page, or nil. The caller does not modify it.
	Page(key string) ([]byte, error)
}

// Change is what a granted request does to an index.
type Change struct {
	Grant Grant
	// Delete comes before Insert: a lease that is replaced is in both.
	Delete, Insert []Lease
	Pages          []Page
}

// Page is a record that only this package can read. One without data is to be deleted.
type Page struct {
	Key  string
	Data []byte
}

// Choose grants a request whole, or refuses it with a fault.Invalid error. An error of the index is
// returned as it is. Choose does not know which requests came before: telling a repeat is up to the caller.
func Choose(index Index, request Request) (Change, error) {
	if err := request.Validate(); err != nil {
		return Change{}, err
	}
	d := newDraft(index, request)
	err := d.grant()
	// Whatever was decided on the strength of a failed read is void, and that includes a refusal.
	if err = cmp.Or(d.err, err); err != nil {
		return Change{}, err
	}
	return d.change(), nil
}

// grant gives back all that the request replaces or drops, so that leases can trade places. Then it
// takes again what may stay, and only then chooses for the rest.
func (d *draft) grant() error {
	asks := d.request.Asks
	for i, ask := range asks {
		if d.before[i] = d.lease(ask.Owner, ask.Name); d.before[i] != nil {
			d.free(*d.before[i])
		}
	}
	for _, filter := range d.request.Drop {
		for _, lease := range read(d, d.index.Leases, filter) {
			if !d.freed[lease.id()] {
				d.free(lease)
				d.dropped = append(d.dropped, lease)
			}
		}
	}

	var open []int
	for i, ask := range asks {
		if was := d.before[i]; was != nil && was.Kind == ask.demand().kind() {
			if lease, ok := ask.demand().keep(d, ask, *was); ok {
				d.take(i, lease)
				continue
			}
		}
		open = append(open, i)
	}

	slices.SortStableFunc(open, func(i, j int) int { return cmp.Compare(asks[i].demand().turn(), asks[j].demand().turn()) })
	for _, i := range open {
		lease, err := asks[i].demand().choose(d, asks[i])
		if err != nil {
			return asks[i].blame(err)
		}
		d.take(i, lease)
		if was, now := d.before[i], d.granted[i]; asks[i].Fixed && was != nil && !now.sameValue(*was) {
			return asks[i].blame(invalid("it is %s and %w, but would become %s", was, ErrFixed, now).
				Fix("Ask for what it was granted before."))
		}
	}
	return nil
}

func (d *draft) change() Change {
	change := Change{Grant: Grant{Leases: d.granted}, Delete: d.dropped, Pages: d.changedPages()}
	for i, was := range d.before {
		lease := &d.granted[i]
		if was != nil {
			if lease.Request = was.Request; reflect.DeepEqual(lease, was) {
				continue
			}
			change.Delete = append(change.Delete, *was)
		}
		lease.Request = d.request.ID
		change.Insert = append(change.Insert, *lease)
	}
	return change
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, format, args...)
}
