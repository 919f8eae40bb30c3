package netindex

import (
	"fmt"
	"net/netip"
	"testing"
)

func TestSubnetArithmetic(t *testing.T) {
	is := func(want string) func(any, error) {
		return func(got any, err error) {
			t.Helper()
			if err != nil || fmt.Sprint(got) != want {
				t.Errorf("got %v, %v, want %s", got, err, want)
			}
		}
	}
	fails := func(want string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			wantInvalid(t, err, want)
		}
	}
	v4, v6 := prefix("10.244.0.0/16"), prefix("fd00::/56")

	is("24")(NodeMask(v4, 110))
	is("24")(NodeMask(v4, 128))
	is("23")(NodeMask(v4, 129))
	is("30")(NodeMask(v4, 1))
	is("24")(NodeMask(prefix("10.0.0.0/8"), 16))
	is("64")(NodeMask(v6, 110))
	is("48")(NodeMask(prefix("fd00::/32"), 110))
	is("80")(NodeMask(prefix("fd00::/64"), 110))
	is("120")(NodeMask(prefix("fd00::/112"), 110))
	fails("110 pods need a /24")(NodeMask(prefix("10.0.0.0/25"), 110))
	fails("not a maximum")(NodeMask(v4, 0))

	is("10.244.255.0/24")(NodeRange(v4, 24, 255))
	is("fd00:0:0:3::/64")(NodeRange(v6, 64, 3))
	fails("no /24 with the number 256")(NodeRange(v4, 24, 256))
	fails("no /24 with the number -1")(NodeRange(v4, 24, -1))
	fails("from 56 to 72")(NodeRange(v6, 120, 0))

	is("24")(ServiceSize(v4.Addr(), 254))
	is("23")(ServiceSize(v4.Addr(), 255))
	is("28")(ServiceSize(v4.Addr(), 1))
	is("108")(ServiceSize(v6.Addr(), 1<<20-2))
	fails("not a maximum")(ServiceSize(v6.Addr(), 1<<20))
	is("10.244.255.0/24")(ServiceRange(v4, 200))

	is("10.96.0.10")(DNSAddress(prefix("10.96.0.0/12")))
	is("fd00::a")(DNSAddress(v6))
	fails("Use a /28")(DNSAddress(prefix("10.96.0.0/29")))

	is("{10.244.0.1 10.244.0.2 10.244.255.254}")(LayoutOf(v4))
	is("{fd00::1 fd00::2 fd00::ff:ffff:ffff:ffff:ffff}")(LayoutOf(v6))
	is("{invalid IP 10.0.0.0 10.0.0.1}")(LayoutOf(prefix("10.0.0.0/31")))
	is("{invalid IP fd00::1 fd00::1}")(LayoutOf(prefix("fd00::1/128")))
	fails("not a usable range")(LayoutOf(netip.Prefix{}))
}

func TestCheckPodRange(t *testing.T) {
	pods := prefix("10.244.0.0/22")
	for services, room := range map[netip.Prefix]int{
		{}: 4, prefix("10.96.0.0/12"): 4, prefix("10.244.3.240/28"): 3, prefix("10.244.2.0/23"): 2, prefix("10.0.0.0/8"): 0,
	} {
		if err := CheckPodRange(pods, services, 24, room); err != nil {
			t.Errorf("beside %s: %v", services, err)
		}
		wantInvalid(t, CheckPodRange(pods, services, 24, room+1), fmt.Sprintf("too small for %d nodes with a /24 each: it holds %d", room+1, room))
	}
}
