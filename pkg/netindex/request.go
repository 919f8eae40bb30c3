package netindex

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Request is granted whole or not at all.
type Request struct {
	// ID tells a repeat from a new request.
	ID   string `json:"id"`
	Asks []Ask  `json:"asks,omitempty"`
	// Drop releases the leases that match and that no ask names. Each filter needs an owner.
	Drop []Filter `json:"drop,omitempty"`
}

// Ask is for one lease. An owner that holds the name already keeps its lease if that satisfies the ask,
// and otherwise has it replaced.
type Ask struct {
	Owner Owner  `json:"owner"`
	Name  string `json:"name"`
	// Fixed refuses the request rather than replace the lease with another value.
	Fixed bool `json:"fixed,omitempty"`
	// Scope tells apart sites that use the same addresses, router IDs or device names.
	// Ranges and NodePorts take none.
	Scope string `json:"scope,omitempty"`
	// Avoid lists what the lease's range or address must not overlap.
	Avoid []netip.Prefix `json:"avoid,omitempty"`

	// Exactly one of these is set.
	Range     *RangeAsk     `json:"range,omitempty"`
	Address   *AddressAsk   `json:"address,omitempty"`
	Ports     *PortsAsk     `json:"ports,omitempty"`
	NodePort  *NodePortAsk  `json:"nodePort,omitempty"`
	RouterID  *RouterIDAsk  `json:"routerID,omitempty"`
	Bandwidth *BandwidthAsk `json:"bandwidth,omitempty"`
}

// demand is the part of an ask that differs from kind to kind.
type demand interface {
	kind() Kind
	turn() turn
	validate(Ask) error
	// keep returns the lease with the value of was, if that is among those that choose could pick.
	// It need not bother where there is no choice.
	keep(d *draft, ask Ask, was Lease) (Lease, bool)
	choose(d *draft, ask Ask) (Lease, error)
}

// turn orders the asks of a request, so that one with a choice does not take what another depends on.
type turn int

const (
	noChoice turn = iota
	someChoice
	freeChoice
	derived
)

func (a Ask) demand() demand {
	switch {
	case a.Range != nil:
		return a.Range
	case a.Address != nil:
		return a.Address
	case a.Ports != nil:
		return a.Ports
	case a.NodePort != nil:
		return a.NodePort
	case a.RouterID != nil:
		return a.RouterID
	default:
		return a.Bandwidth
	}
}

func (a Ask) id() leaseID { return leaseID{a.Owner, a.Name} }

func (a Ask) blame(err error) error { return fmt.Errorf("%s of %s: %w", a.Name, a.Owner, err) }

// Validate returns a fault.Invalid error for a request that no index could grant as it is written.
func (r Request) Validate() error {
	if err := checkWord("request ID", r.ID); err != nil {
		return err
	}
	for _, filter := range r.Drop {
		if _, err := ParseOwner(string(filter.Owner)); err != nil {
			return err
		}
		if err := filter.Validate(); err != nil {
			return err
		}
	}
	asked := make(map[leaseID]*RangeAsk, len(r.Asks))
	for _, ask := range r.Asks {
		_, err := ParseOwner(string(ask.Owner))
		if err = cmp.Or(err, checkWord("name", ask.Name)); err != nil {
			return err
		}
		if _, twice := asked[ask.id()]; twice {
			return ask.blame(invalid("it is asked for twice").Fix("Give each ask a name of its own."))
		}
		asked[ask.id()] = ask.Range
		if err := ask.validate(); err != nil {
			return ask.blame(err)
		}
	}
	for _, ask := range r.Asks {
		if ask.Range == nil || ask.Range.CarveFrom == "" {
			continue
		}
		if whole := asked[leaseID{ask.Owner, ask.Range.CarveFrom}]; whole == nil || whole.CarveFrom != "" {
			return ask.blame(invalid("there is no range %q to carve it from", ask.Range.CarveFrom).
				Fix("Name a typed or drawn range that the same owner asks for in the same request."))
		}
	}
	return nil
}

func (a Ask) validate() error {
	if !exactlyOne(a.Range != nil, a.Address != nil, a.Ports != nil, a.NodePort != nil, a.RouterID != nil, a.Bandwidth != nil) {
		return invalid("it does not ask for exactly one thing").Fix("Give one of %v.", kinds)
	}
	if a.Scope != "" && (a.Range != nil || a.NodePort != nil) {
		return invalid("a %s has no scope", a.demand().kind()).Fix("Leave the scope out.")
	}
	for _, p := range a.Avoid {
		if !p.IsValid() || p.Addr().Is4In6() {
			return invalid("%q is not a range to avoid", p).Fix("Write it like 192.0.2.0/24 or 2001:db8::/64.")
		}
	}
	return cmp.Or(checkOptionalWord("scope", a.Scope), a.demand().validate(a))
}

func (a Ask) avoids(p netip.Prefix) bool { return slices.ContainsFunc(a.Avoid, p.Overlaps) }

// checkAvoid refuses a value that was not chosen with Avoid in mind.
func (a Ask) checkAvoid(p netip.Prefix) error {
	if i := slices.IndexFunc(a.Avoid, p.Overlaps); i >= 0 {
		return invalid("%s is %w: it overlaps %s, which is to be avoided", short(p), ErrTaken, a.Avoid[i]).
			Fix("Choose one outside %s.", a.Avoid[i])
	}
	return nil
}

func exactlyOne(conditions ...bool) bool {
	i := slices.Index(conditions, true)
	return i >= 0 && !slices.Contains(conditions[i+1:], true)
}

// maxWord keeps every key within what a database can index.
const maxWord = 512

// isWord reports whether text can be part of a key, in which spaces separate the parts.
func isWord(text string) bool {
	return text != "" && len(text) <= maxWord && utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

func checkWord(what, text string) error {
	if !isWord(text) {
		return invalid("%q is not a valid %s", text, what).Fix("Use 1 to %d bytes of printable text without spaces.", maxWord)
	}
	return nil
}

func checkOptionalWord(what, text string) error {
	if text == "" {
		return nil
	}
	return checkWord(what, text)
}
