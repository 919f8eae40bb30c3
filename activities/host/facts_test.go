package host

import (
	"net/netip"
	"reflect"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/node"
)

func TestParseFacts(t *testing.T) {
	got, err := parseFacts(`hostname NUC-1
arch aarch64
systemd
address eth0 9000 192.0.2.11/24 02:00:00:00:00:01
route 10.0.0.0/8
route blackhole
address tun0 1400 198.51.100.7
resolved nuc.example.com
resolved 192.0.2.11
owner STORE prod 7
ca 0123  -
program kubectl Client Version: v1.34.0-rc.1
program containerd containerd github.com/containerd/containerd 1.7.24~ds1 1.7.24~ds1-6
program runc
own-containerd dmVyc2lvbiA9IDIK
`)
	want := &node.Facts{
		Hostname: "NUC-1", Arch: "arm64", Systemd: true, CA: "0123",
		Addresses: []node.Address{
			{Device: "eth0", MTU: 9000, MAC: "02:00:00:00:00:01", Prefix: netip.MustParsePrefix("192.0.2.11/24")},
			{Device: "tun0", MTU: 1400, Prefix: netip.MustParsePrefix("198.51.100.7/32")},
		},
		Routes:     []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
		Resolved:   []netip.Addr{netip.MustParseAddr("192.0.2.11")},
		Owner:      &node.Owner{Store: "STORE", Cluster: "prod"},
		Programs:   map[string]string{"kubectl": "1.34.0-rc.1", "containerd": "1.7.24", "runc": ""},
		Containerd: node.Containerd{Own: true, Config: "version = 2\n"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
	for _, garbled := range []string{"address eth0 big 192.0.2.1/24", "address eth0 1500 nowhere", "own-containerd !", "welcome to this host"} {
		if _, err := parseFacts(garbled); err == nil {
			t.Errorf("%q was accepted", garbled)
		}
	}
}
