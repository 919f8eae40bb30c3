package store

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/slipway-k8s/slipway/pkg/netindex"
)

// BenchmarkStoredGrant grants by turns on a store with 1,000 leases and on one with 100,000, so that both
// see the same disk and the same load. All leases have one owner, and compete for the same thing.
func BenchmarkStoredGrant(b *testing.B) {
	const owner = "reservation/bench"
	host := netindex.Host{
		Addresses: []netindex.HostAddress{{IP: netip.MustParseAddr("192.0.2.1")}, {IP: netip.MustParseAddr("192.0.2.2")}},
		Dynamic:   netindex.PortRange{First: 1024, Last: 65535},
	}
	for _, scenario := range []struct {
		name string
		ask  netindex.Ask
	}{
		{"ranges in one pool", netindex.Ask{Range: &netindex.RangeAsk{Pool: "pods", Size: 26}}},
		{"addresses in one pool", netindex.Ask{Address: &netindex.AddressAsk{Pool: "pods"}}},
		{"ports on two addresses", netindex.Ask{Ports: &netindex.PortsAsk{Host: host, Ports: []netindex.Port{{Dynamic: true}}}}},
		{"one port across a subnet", netindex.Ask{Ports: &netindex.PortsAsk{Subnet: netip.MustParsePrefix("10.0.0.0/8"), Ports: []netindex.Port{{Number: 443}}}}},
	} {
		b.Run(scenario.name, func(b *testing.B) {
			names := 0
			request := func(asks int) netindex.Request {
				request := indexRequest(fmt.Sprint(names))
				for range asks {
					names++
					ask := scenario.ask
					ask.Owner, ask.Name = owner, fmt.Sprint(names)
					request.Asks = append(request.Asks, ask)
				}
				return request
			}
			fill := func(leases int) *Store {
				dir := b.TempDir()
				s, err := OpenSQLite(b.Context(), filepath.Join(dir, "store.db"), filepath.Join(dir, "key"))
				if err != nil {
					b.Fatal(err)
				}
				b.Cleanup(func() { _ = s.Close() })
				addTestPool(b, s, "10.0.0.0/8")
				for range leases / 1000 {
					mustAllocate(b, s, request(1000))
				}
				return s
			}
			grant := func(s *Store) time.Duration {
				request, start := request(1), time.Now()
				mustAllocate(b, s, request)
				took := time.Since(start)
				if _, err := s.Release(b.Context(), netindex.Filter{Owner: owner, Name: request.Asks[0].Name}); err != nil {
					b.Fatal(err)
				}
				return took
			}

			small, large := fill(1000), fill(100_000)
			var inSmall, inLarge time.Duration
			for b.Loop() {
				inSmall += grant(small)
				inLarge += grant(large)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(inSmall.Seconds()*1e6/float64(b.N), "µs/grant@1k")
			b.ReportMetric(inLarge.Seconds()*1e6/float64(b.N), "µs/grant@100k")
			b.ReportMetric(float64(inLarge)/float64(inSmall), "ratio")
		})
	}
}
