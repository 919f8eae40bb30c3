package netindex

// BandwidthAsk is for a share of a network device. It is accounted, not enforced.
type BandwidthAsk struct {
	// Device is unique in the ask's scope, such as "n1/eth0".
	Device string `json:"device"`
	// Capacity is what all leases on the device may add up to, in Mbit/s.
	Capacity int `json:"capacity"`
	Mbits    int `json:"mbits"`
}

func (*BandwidthAsk) kind() Kind { return KindBandwidth }
func (*BandwidthAsk) turn() turn { return noChoice }

func (b *BandwidthAsk) validate(Ask) error {
	if b.Mbits < 1 || b.Mbits > b.Capacity {
		return invalid("%d Mbit/s is not a share of a capacity of %d", b.Mbits, b.Capacity).
			Fix("Give the device's capacity, and ask for at least 1 Mbit/s and at most that.")
	}
	return checkWord("device", b.Device)
}

func (*BandwidthAsk) keep(*draft, Ask, Lease) (Lease, bool) { return Lease{}, false }

func (b *BandwidthAsk) choose(d *draft, ask Ask) (Lease, error) {
	lease := Lease{Kind: KindBandwidth, Scope: ask.Scope, Device: b.Device, Mbits: b.Mbits}
	if leased := d.meter(lease).sum(); leased > b.Capacity-b.Mbits {
		return lease, invalid("the bandwidth of %s%s is %w: %d of its %d Mbit/s are leased, some or all to %s, and %d more do not fit",
			b.Device, inScope(ask.Scope), ErrExhausted, leased, b.Capacity, d.holder(lease.Place(), nil), b.Mbits).
			Fix("Ask for less, or release a lease; `slipway alloc list` shows them.")
	}
	return lease, nil
}
