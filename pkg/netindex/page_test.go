package netindex

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Stores keep pages and places. If this test fails, existing stores need a migration.
func TestStoredFormat(t *testing.T) {
	change, err := newMemory(podsPool).send(Request{Asks: []Ask{
		drawn("a/pods", "pods", 16),
		scoped("lab", by("a/vip", Ask{Address: &AddressAsk{IP: addr("192.0.2.9")}})),
		portsOn("a/web", PortsAsk{Subnet: prefix("2001:db8::/64")}, "443,dynamic/udp"),
		by("a/ingress", Ask{NodePort: &NodePortAsk{}}),
		by("a/vrrp", Ask{RouterID: &RouterIDAsk{}}),
		by("a/link", Ask{Bandwidth: &BandwidthAsk{Device: "eth0", Capacity: 9, Mbits: 7}}),
	}})
	if err != nil {
		t.Fatal(err)
	}
	var stored []string
	for _, page := range change.Pages {
		stored = append(stored, fmt.Sprintf("%q %x", page.Key, page.Data))
	}
	for _, lease := range change.Insert {
		stored = append(stored, lease.Place())
	}
	slices.Sort(stored)
	const want = "3d55cfaa6438fa95"
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(stored, "\n")))); got != want {
		t.Errorf("the stored form has the digest %s, want %s", got, want)
	}
}
