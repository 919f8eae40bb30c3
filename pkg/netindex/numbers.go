package netindex

import (
	"cmp"
)

// NodePortAsk is for a NodePort of one cluster, in all protocols.
type NodePortAsk struct {
	// Cluster is the owner's by default. A reservation must give it.
	Cluster string `json:"cluster,omitempty"`
	// Number is the port, or 0 for the lowest that is free.
	Number int `json:"number,omitempty"`
	// Range is the cluster's: 30000-32767 by default.
	Range PortRange `json:"range,omitzero"`
	// InUse lists those that services have in the live cluster. The owner keeps a port that it holds
	// even so, because its own service is among them.
	InUse PortSet `json:"inUse,omitempty"`
}

func (*NodePortAsk) kind() Kind   { return KindNodePort }
func (n *NodePortAsk) turn() turn { return numberTurn(n.Number) }

func (n *NodePortAsk) number(ask Ask) number {
	lease := Lease{Kind: KindNodePort, Scope: cmp.Or(n.Cluster, ask.Owner.cluster()), Number: n.Number}
	return number{"NodePort", lease, cmp.Or(n.Range, PortRange{30000, 32767}), n.InUse}
}

func (n *NodePortAsk) validate(ask Ask) error {
	number := n.number(ask)
	return cmp.Or(checkWord("cluster for a NodePort", number.want.Scope), number.span.validate(), n.InUse.validate(), number.validate())
}

func (n *NodePortAsk) keep(_ *draft, ask Ask, was Lease) (Lease, bool) {
	return n.number(ask).keep(was)
}
func (n *NodePortAsk) choose(d *draft, ask Ask) (Lease, error) { return n.number(ask).choose(d) }

// RouterIDAsk is for a VRRP router ID. The ask's scope stands for the link on which it must be unique.
type RouterIDAsk struct {
	// Number is the ID, from 1 to 255, or 0 for the lowest that is free.
	Number int `json:"number,omitempty"`
}

func (*RouterIDAsk) kind() Kind   { return KindRouterID }
func (r *RouterIDAsk) turn() turn { return numberTurn(r.Number) }

func (r *RouterIDAsk) number(ask Ask) number {
	return number{"router ID", Lease{Kind: KindRouterID, Scope: ask.Scope, Number: r.Number}, PortRange{1, 255}, nil}
}

func (r *RouterIDAsk) validate(ask Ask) error { return r.number(ask).validate() }
func (r *RouterIDAsk) keep(_ *draft, ask Ask, was Lease) (Lease, bool) {
	return r.number(ask).keep(was)
}
func (r *RouterIDAsk) choose(d *draft, ask Ask) (Lease, error) { return r.number(ask).choose(d) }

// number is what NodePorts and router IDs have in common: one number out of a span.
type number struct {
	noun string
	// want is the lease, with the number 0 if any will do.
	want  Lease
	span  PortRange
	inUse PortSet
}

func numberTurn(n int) turn {
	if n != 0 {
		return noChoice
	}
	return freeChoice
}

func (n number) validate() error {
	if n.want.Number != 0 && !n.span.contains(n.want.Number) {
		return invalid("%d is not a %s", n.want.Number, n.noun).Fix("Use one of %s.", n.span)
	}
	return nil
}

func (n number) keep(was Lease) (Lease, bool) {
	lease := n.want
	lease.Number = cmp.Or(lease.Number, was.Number)
	return lease, lease.sameValue(was) && n.span.contains(was.Number)
}

func (n number) choose(d *draft) (Lease, error) {
	lease := n.want
	taken := d.bitmap(lease.Place())
	var holder string
	switch {
	case lease.Number == 0:
		var ok bool
		if lease.Number, ok = taken.lowest(n.span, n.inUse.merged()); !ok {
			return lease, invalid("the %ss %s%s are %w", n.noun, n.span, inScope(lease.Scope), ErrExhausted).
				Fix("Release one; `slipway alloc list` shows them.")
		}
		return lease, nil
	case taken.has(lease.Number):
		holder = d.holder(lease.Place(), lease.sameValue)
	case n.inUse.merged().contains(lease.Number):
		holder = "a service in the live cluster"
	default:
		return lease, nil
	}
	return lease, invalid("%s %s is %w: it is held by %s", n.noun, lease, ErrTaken, holder).
		Fix("Choose another, or leave the number out to get a free one.")
}
