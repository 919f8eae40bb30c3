package netindex

import (
	"fmt"
	"testing"
)

func TestStaticPorts(t *testing.T) {
	m := newMemory()
	one, two := PortsAsk{Host: hostAt("192.0.2.1")}, PortsAsk{Host: hostAt("192.0.2.1", "2001:db8::1")}
	m.grants(t, "2379-2380/tcp,65535/tcp on 192.0.2.1", portsOn("a/etcd", one, "2379-2380,65535"))
	m.refuses(t, ErrTaken, "port 2380/tcp on 192.0.2.1 is not free: it is held by cluster/a (etcd)", portsOn("b/etcd", one, "1,2380"))
	m.grants(t, "2380/udp on 192.0.2.1; 2380/tcp on 192.0.2.1 in lab", portsOn("b/udp", one, "2380/udp"), scoped("lab", portsOn("b/lab", one, "2380")))
	m.grants(t, "1/tcp,2380/tcp on 2001:db8::1", portsOn("b/etcd", two, "1,2380"))
	m.refuses(t, ErrTaken, "cluster/a (etcd), and no other address has room", portsOn("c/etcd", two, "2380"))
	m.refuses(t, ErrTaken, "held by cluster/c (x)", portsOn("c/x", one, "80"), portsOn("c/y", one, "80"))
	m.grants(t, "2380/tcp,1/tcp on 2001:db8::1", fixed(portsOn("b/etcd", two, "2380,1")))
}

func TestLeasesTradePlaces(t *testing.T) {
	m := newMemory()
	one, two := PortsAsk{Host: hostAt("192.0.2.1")}, PortsAsk{Host: hostAt("192.0.2.2")}
	m.grants(t, "80/tcp on 192.0.2.1; 80/tcp on 192.0.2.2", portsOn("a/x", one, "80"), portsOn("a/y", two, "80"))
	m.grants(t, "80/tcp on 192.0.2.2; 80/tcp on 192.0.2.1", portsOn("a/x", two, "80"), portsOn("a/y", one, "80"))
}

func TestDynamicPorts(t *testing.T) {
	m := newMemory()
	where := PortsAsk{Host: hostAt("192.0.2.1")}
	m.grants(t, "web=20002:8080/tcp,peer=20003:20003/tcp,20000/tcp on 192.0.2.1; 20001/tcp on 192.0.2.1",
		portsOn("a/x", where, "web=dynamic:8080,peer=dynamic:same,20000"), portsOn("a/y", where, "20001"))
	m.grants(t, "peer=20003/tcp,web=20002/tcp,20000/tcp on 192.0.2.1", fixed(portsOn("a/x", where, "peer=dynamic,web=dynamic,20000")))

	where.Host.Dynamic = PortRange{65535, 65535}
	m.refuses(t, ErrExhausted, "the dynamic tcp ports 65535 on 192.0.2.1 are exhausted", portsOn("b/x", where, "dynamic,dynamic"))
	m.grants(t, "65535/tcp on 192.0.2.1; 65535/tcp on 192.0.2.2",
		portsOn("b/x", where, "dynamic"), portsOn("b/y", PortsAsk{Host: hostAt("192.0.2.2")}, "65535"))
}

func TestHostNetworks(t *testing.T) {
	m := newMemory()
	host := Host{
		Addresses: []HostAddress{{addr("192.0.2.1"), "eth0"}, {addr("10.0.0.1"), "eth1"}, {addr("10.0.0.2"), "eth1"}},
		Networks: []Network{
			{Name: "public", CIDR: prefix("192.0.2.0/24"), Reserved: PortSet{{443, 443}, {20010, 20019}}},
			{Name: "private", Interface: "eth1"},
		},
		Reserved: PortSet{{20000, 20009}, {22, 22}},
	}
	public, private := PortsAsk{Host: host, Network: "public"}, PortsAsk{Host: host, Network: "private"}
	m.grants(t, "20020/tcp on 192.0.2.1; 20010/tcp on 10.0.0.1", portsOn("a/x", public, "dynamic"), portsOn("a/y", private, "dynamic"))
	m.grants(t, "443/tcp on 10.0.0.1; 443/tcp on 10.0.0.2", portsOn("b/x", PortsAsk{Host: host}, "443"), portsOn("b/y", private, "443"))
	m.refuses(t, ErrTaken, "it is reserved", portsOn("c/x", public, "443"))
	m.refuses(t, ErrTaken, "it is reserved", portsOn("c/x", private, "22"))
	m.refuses(t, nil, `no network "storage"`, portsOn("c/x", PortsAsk{Host: host, Network: "storage"}, "80"))
}

func TestPortsOutOfASubnet(t *testing.T) {
	m := newMemory()
	where := PortsAsk{Subnet: prefix("192.0.2.0/31")}
	m.grants(t, "80/tcp on 192.0.2.0; 80/tcp on 192.0.2.1; 443/tcp on 192.0.2.0",
		portsOn("a/x", where, "80"), portsOn("b/x", where, "80"), portsOn("c/x", where, "443"))
	m.refuses(t, ErrTaken, "held by cluster/a (x), and no other address of 192.0.2.0/31", portsOn("d/x", where, "80"))
	m.refuses(t, ErrExhausted, "192.0.2.0/31 is exhausted", avoiding("192.0.2.0/24", portsOn("d/x", where, "81")))
}

func TestNodePorts(t *testing.T) {
	m := newMemory()
	ask := func(who string, number int, inUse ...PortRange) Ask {
		return by(who, Ask{NodePort: &NodePortAsk{Number: number, InUse: inUse}})
	}
	m.grants(t, "30002 in a; 30000 in b", ask("a/web", 0, PortRange{30001, 30001}, PortRange{30000, 30000}), ask("b/web", 0))
	m.grants(t, "30002 in a", ask("a/web", 0, PortRange{30000, 30002}))
	m.refuses(t, ErrTaken, "held by cluster/a (web)", ask("a/db", 30002))
	m.refuses(t, ErrTaken, "held by a service in the live cluster", ask("a/db", 30001, PortRange{30000, 30001}))
	m.refuses(t, ErrExhausted, "the NodePorts 30000-32767 in a are exhausted", ask("a/db", 0, allPorts))
}

func TestRouterIDs(t *testing.T) {
	m := newMemory()
	for id := 1; id <= 255; id++ {
		m.grants(t, fmt.Sprint(id), by(fmt.Sprint("a/", id), Ask{RouterID: &RouterIDAsk{}}))
	}
	m.refuses(t, ErrExhausted, "router IDs 1-255", by("b/x", Ask{RouterID: &RouterIDAsk{}}))
	m.refuses(t, ErrTaken, "held by cluster/a (51)", by("b/x", Ask{RouterID: &RouterIDAsk{Number: 51}}))
	m.grants(t, "51 in vlan7", scoped("vlan7", by("b/x", Ask{RouterID: &RouterIDAsk{Number: 51}})))
}

func TestBandwidth(t *testing.T) {
	m := newMemory()
	ask := func(who string, mbits int) Ask {
		return by(who, Ask{Bandwidth: &BandwidthAsk{Device: "n1/eth0", Capacity: 1000, Mbits: mbits}})
	}
	m.grants(t, "600 Mbit/s of n1/eth0", ask("a/x", 600))
	m.refuses(t, ErrExhausted, "600 of its 1000 Mbit/s are leased, some or all to cluster/a (x)", ask("b/x", 401))
	m.grants(t, "700 Mbit/s of n1/eth0; 300 Mbit/s of n1/eth0", ask("b/x", 700), ask("a/x", 300))
}

// BenchmarkPortChoice chooses on an address where 99% of the dynamic range is taken. The free ports are the
// last hundred, which is the worst case.
func BenchmarkPortChoice(b *testing.B) {
	m := newMemory()
	where := PortsAsk{Host: hostAt("192.0.2.1")}
	m.grants(b, "20000-29899/tcp on 192.0.2.1", portsOn("a/taken", where, "20000-29899"))

	b.Run("bitmap", func(b *testing.B) {
		taken := newDraft(m, Request{}).portMaps("", addr("192.0.2.1"))(TCP)
		for b.Loop() {
			if port, _ := taken.lowest(where.Host.dynamic()); port != 29900 {
				b.Fatalf("got port %d", port)
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N), "ns/port")
	})
	// These are all of Choose: checking the request, choosing, and building the lease and the new page.
	for _, n := range []int{1, 10, 100} {
		b.Run(fmt.Sprintf("request/ports=%d", n), func(b *testing.B) {
			ask := where
			for range n {
				ask.Ports = append(ask.Ports, Port{Dynamic: true})
			}
			request := Request{ID: "1", Asks: []Ask{by("b/x", Ask{Ports: &ask})}}
			for b.Loop() {
				if _, err := Choose(m, request); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/port")
		})
	}
}
