package netindex

import (
	"cmp"
	"flag"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// The model lists every value that an ask could get, and compares each with every lease. Its world is
// tiny, so that asks collide often, and its ranges straddle the edge of a page.

var (
	modelPools  = []Pool{{"v4", prefix("10.0.0.0/22")}, {"v6", prefix("fd00::/62")}, {"vips", prefix("10.0.4.0/29")}}
	modelOwners = []Owner{"cluster/a", "cluster/a/host/n1", "cluster/a/addon/web", "cluster/ab", "reservation/r"}
	modelRanges = []netip.Prefix{
		prefix("10.0.0.0/8"), prefix("10.0.0.0/23"), prefix("10.0.1.0/24"), prefix("10.0.2.128/25"), prefix("10.0.4.2/31"), prefix("fd00:0:0:1::/64"),
	}
	modelSubnets = []netip.Prefix{prefix("10.0.4.0/29"), prefix("10.0.1.0/29")}
	modelIPs     = []string{"10.0.4.2", "10.0.4.3", "10.0.1.2"}
)

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

var anyAsk = rapid.Custom(func(t *rapid.T) Ask {
	ask := Ask{Owner: oneOf(t, modelOwners...), Name: oneOf(t, "x", "y"), Fixed: oneOf(t, false, false, false, true)}
	if oneOf(t, false, false, true) {
		ask.Avoid = []netip.Prefix{oneOf(t, modelRanges[1:]...)}
	}
	switch oneOf(t, KindRange, KindPorts, KindAddress, KindRange, KindPorts, KindNodePort, KindRouterID, KindBandwidth) {
	case KindRange:
		ask.Range = oneOf(t, &RangeAsk{Pool: "v4", Size: oneOf(t, 24, 23, 25, 22)}, &RangeAsk{CIDR: oneOf(t, modelRanges...)},
			&RangeAsk{Pool: "v6", Size: oneOf(t, 63, 64, 65)}, &RangeAsk{Pool: "vips", Size: 31})
		return ask
	case KindNodePort:
		ask.NodePort = &NodePortAsk{Cluster: oneOf(t, "a", "b"), Number: oneOf(t, 0, 63, 64), Range: PortRange{63, 65}}
		return ask
	case KindAddress:
		ask.Address = oneOf(t, &AddressAsk{Pool: "vips"}, &AddressAsk{Subnet: oneOf(t, modelSubnets...)}, &AddressAsk{IP: addr(oneOf(t, modelIPs...))})
	case KindPorts:
		ask.Ports = &PortsAsk{Subnet: oneOf(t, modelSubnets...)}
		if oneOf(t, true, false) {
			ask.Ports = &PortsAsk{Host: hostAt(modelIPs[:oneOf(t, 1, 3)]...)}
			ask.Avoid = nil
		}
		ask.Ports.Host.Dynamic, ask.Ports.Host.Reserved = PortRange{63, oneOf(t, 65, 63)}, oneOf(t, nil, PortSet{{64, 64}})
		protocol := oneOf(t, TCP, UDP)
		static, dynamic := Port{Protocol: protocol, Number: oneOf(t, 63, 64, 80)}, Port{Protocol: protocol, Dynamic: true}
		ask.Ports.Ports = oneOf(t, []Port{static}, []Port{dynamic}, []Port{dynamic, static}, []Port{dynamic, dynamic})
	case KindRouterID:
		ask.RouterID = &RouterIDAsk{Number: oneOf(t, 0, 1, 2)}
	case KindBandwidth:
		ask.Bandwidth = &BandwidthAsk{Device: "eth0", Capacity: 10, Mbits: oneOf(t, 3, 6)}
	}
	ask.Scope = oneOf(t, "", "", "lab")
	return ask
})

// blocks lists the prefixes of a length inside p.
func blocks(p netip.Prefix, bits int) (all []netip.Prefix) {
	for a := p.Addr(); p.Contains(a); a = lastAddress(all[len(all)-1]).Next() {
		all = append(all, netip.PrefixFrom(a, bits))
	}
	return all
}

// hosts lists the usable addresses of a /29.
func hosts(subnet netip.Prefix) (all []netip.Addr) {
	for _, p := range blocks(subnet, 32)[2:7] {
		all = append(all, p.Addr())
	}
	return all
}

func numbers(only int, span PortRange) (all []int) {
	for n := span.First; n <= span.Last; n++ {
		if cmp.Or(only, n) == n {
			all = append(all, n)
		}
	}
	return all
}

// offers lists the values that satisfy an ask, best first.
func offers(ask Ask) (all []Lease) {
	pool := func(name string) netip.Prefix {
		return modelPools[slices.IndexFunc(modelPools, func(p Pool) bool { return p.Name == name })].CIDR
	}
	switch {
	case ask.Range != nil && ask.Range.Pool == "":
		all = []Lease{{Kind: KindRange, Range: ask.Range.CIDR}}
	case ask.Range != nil:
		for _, p := range blocks(pool(ask.Range.Pool), ask.Range.Size) {
			all = append(all, Lease{Kind: KindRange, Pool: ask.Range.Pool, Range: p})
		}
	case ask.Address != nil:
		addresses := []netip.Addr{ask.Address.IP}
		if ask.Address.Pool != "" {
			addresses = hosts(pool(ask.Address.Pool))
		} else if ask.Address.Subnet.IsValid() {
			addresses = hosts(ask.Address.Subnet)
		}
		for _, a := range addresses {
			all = append(all, Lease{Kind: KindAddress, Scope: ask.Scope, Pool: ask.Address.Pool, Subnet: ask.Address.Subnet, Address: a})
		}
	case ask.Ports != nil:
		all = portOffers(ask)
	case ask.NodePort != nil:
		for _, n := range numbers(ask.NodePort.Number, ask.NodePort.Range) {
			all = append(all, Lease{Kind: KindNodePort, Scope: ask.NodePort.Cluster, Number: n})
		}
	case ask.RouterID != nil:
		for _, n := range numbers(ask.RouterID.Number, PortRange{1, 20}) {
			all = append(all, Lease{Kind: KindRouterID, Scope: ask.Scope, Number: n})
		}
	default:
		all = []Lease{{Kind: KindBandwidth, Scope: ask.Scope, Device: ask.Bandwidth.Device, Mbits: ask.Bandwidth.Mbits}}
	}
	return slices.DeleteFunc(all, func(l Lease) bool { return slices.ContainsFunc(ask.Avoid, extent(l).Overlaps) })
}

func portOffers(ask Ask) (all []Lease) {
	host := ask.Ports.Host
	if ask.Ports.Subnet.IsValid() {
		for _, a := range hosts(ask.Ports.Subnet) {
			host.Addresses = append(host.Addresses, HostAddress{IP: a})
		}
	}
	var extend func(Lease)
	extend = func(lease Lease) {
		if len(lease.Ports) == len(ask.Ports.Ports) {
			all = append(all, lease)
			return
		}
		port, choices := ask.Ports.Ports[len(lease.Ports)], numbers(0, host.Dynamic)
		if !port.Dynamic {
			choices = []int{port.Number}
		}
		for _, port.Number = range choices {
			if !slices.Contains(host.Reserved, PortRange{port.Number, port.Number}) && !hasPort(lease, port) {
				longer := lease
				longer.Ports = append(slices.Clone(lease.Ports), port)
				extend(longer)
			}
		}
	}
	for _, a := range host.Addresses {
		extend(Lease{Kind: KindPorts, Scope: ask.Scope, Subnet: ask.Ports.Subnet, Address: a.IP})
	}
	return all
}

func hasPort(l Lease, port Port) bool {
	return slices.ContainsFunc(l.Ports, func(p Port) bool { return p.Number == port.Number && p.Protocol == port.Protocol })
}

func extent(l Lease) netip.Prefix { return cmp.Or(l.Range, single(l.Address)) }

// clash reports whether two leases may not both exist.
func clash(a, b Lease) bool {
	if a.Kind != KindPorts && b.Kind != KindPorts && (a.Pool != "" || b.Pool != "") {
		return extent(a).Overlaps(extent(b))
	}
	if a.Kind != b.Kind || a.Scope != b.Scope || a.Kind == KindRange || a.Kind == KindBandwidth {
		return false
	}
	return a.Address == b.Address && a.Number == b.Number &&
		(a.Kind != KindPorts || slices.ContainsFunc(a.Ports, func(p Port) bool { return hasPort(b, p) }))
}

// shuns reports whether a new choice passes over an address because of another lease, though they do not clash.
func shuns(choice, other Lease) bool {
	if !choice.Address.IsValid() || (choice.Pool == "" && !choice.Subnet.IsValid()) || !extent(other).Contains(choice.Address) {
		return false
	}
	return other.Pool != "" || other.Kind != KindRange && other.Kind != choice.Kind && other.Scope == choice.Scope
}

func fits(lease Lease, others []Lease) bool {
	mbits := lease.Mbits
	for _, other := range others {
		if other.Scope == lease.Scope {
			mbits += other.Mbits
		}
	}
	return mbits <= 10 && !slices.ContainsFunc(others, func(other Lease) bool { return clash(lease, other) })
}

// predict returns the answer to a request with one ask.
func predict(m *memory, ask Ask) (Lease, bool) {
	others := m.where(func(l Lease) bool { return l.id() != ask.id() })
	possible := slices.DeleteFunc(offers(ask), func(l Lease) bool { return !fits(l, others) })
	was, held := m.leases[ask.id()]
	if held && slices.ContainsFunc(possible, was.sameValue) {
		return was, true
	}
	for _, lease := range possible {
		if !slices.ContainsFunc(others, func(other Lease) bool { return shuns(lease, other) }) {
			return lease, !held || !ask.Fixed
		}
	}
	return Lease{}, false
}

// submit sends a request, and checks what holds for all of them.
func submit(t *rapid.T, m *memory, request Request) (Grant, error) {
	want := maps.Clone(m.leases)
	pages := map[string][]byte{}
	for key, data := range m.pages {
		pages[key] = slices.Clone(data)
	}
	request.ID = "again"
	once, _ := Choose(m, request)
	twice, _ := Choose(m, request)
	if !reflect.DeepEqual(once, twice) || !reflect.DeepEqual(pages, m.pages) {
		t.Fatalf("Choose is not pure")
	}

	change, err := m.send(request)
	if err != nil {
		if fault.KindOf(err) != fault.Invalid || !reflect.DeepEqual(change, Change{}) {
			t.Fatalf("refused with %v and the change %v", err, change)
		}
		return Grant{}, err
	}
	for i, lease := range change.Grant.Leases {
		ask := request.Asks[i]
		if was, held := want[ask.id()]; held && ask.Fixed && !lease.sameValue(was) {
			t.Fatalf("the fixed %v became %v", was, lease)
		}
		if !slices.ContainsFunc(offers(ask), lease.sameValue) {
			t.Fatalf("%v does not satisfy ask %d", lease, i)
		}
	}
	for _, filter := range request.Drop {
		maps.DeleteFunc(want, func(_ leaseID, l Lease) bool { return matches(filter, l) })
	}
	for i, ask := range request.Asks {
		want[ask.id()] = change.Grant.Leases[i]
	}
	if !reflect.DeepEqual(m.leases, want) {
		t.Fatalf("the index has %v, want %v", m.leases, want)
	}
	if again, err := m.send(request); err != nil || !reflect.DeepEqual(again, Change{Grant: change.Grant}) {
		t.Fatalf("asking again for %v gave %v, %v", change.Grant, again, err)
	}
	return change.Grant, nil
}

func TestChooseAgreesWithModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	anyDrop := rapid.Custom(func(t *rapid.T) Filter {
		return Filter{Owner: oneOf(t, modelOwners...), Name: oneOf(t, "x", "y", ""), Kind: oneOf(t, "", KindRange)}
	})
	rapid.Check(t, func(t *rapid.T) {
		m := newMemory(modelPools...)
		t.Repeat(map[string]func(*rapid.T){
			"one ask": func(t *rapid.T) {
				ask := anyAsk.Draw(t, "ask")
				want, ok := predict(m, ask)
				grant, err := submit(t, m, Request{Asks: []Ask{ask}})
				if ok != (err == nil) || ok && !grant.Leases[0].sameValue(want) {
					t.Fatalf("got %v, %v; the model says %v, %t", grant, err, want, ok)
				}
			},
			"many asks": func(t *rapid.T) {
				_, _ = submit(t, m, Request{
					Asks: rapid.SliceOfNDistinct(anyAsk, 0, 3, Ask.id).Draw(t, "asks"),
					Drop: rapid.SliceOfN(anyDrop, 0, 1).Draw(t, "drop"),
				})
			},
			"": func(t *rapid.T) {
				leases, _ := m.Leases(Filter{})
				for i, lease := range leases {
					if !fits(lease, leases[:i]) {
						t.Fatalf("%v was granted twice: %v", lease, leases)
					}
				}
			},
		})
		_, err := m.send(Request{Drop: []Filter{{Owner: "cluster/a"}, {Owner: "cluster/ab"}, {Owner: "reservation/r"}}})
		if err != nil || len(m.leases) > 0 || len(m.pages) > 0 {
			t.Fatalf("releasing all left %v and the pages %v: %v", m.leases, slices.Collect(maps.Keys(m.pages)), err)
		}
	})
}
