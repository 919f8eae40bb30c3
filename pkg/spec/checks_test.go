package spec

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestWaiversReachKubeadmAndComeFromIt(t *testing.T) {
	c, err := Parse("f", []byte(strings.Replace(minimal, "1.34.3", "1.34.3, ignorePreflightErrors: [numcpu]", 1)+"checks: {waive: [memory, kernel, cgroup, clock]}"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := c.IgnoredByKubeadm(), []string{"numcpu", "Mem", "SystemVerification"}; !slices.Equal(got, want) {
		t.Errorf("kubeadm ignores %v, want %v", got, want)
	}
	if !c.Waives(CheckCPU) || !c.Waives(CheckClock) || c.Waives(CheckDisk) || c.Waives("remains") {
		t.Errorf("the wrong checks are waived by %+v", c.Checks)
	}
}

func TestWithRangesMakesTheChecksThatWaited(t *testing.T) {
	c, err := Parse("f", []byte(minimal+"network: {podCIDR: {pool: pods, size: 16}, serviceCIDR: {pool: services, size: 20}}"))
	if err != nil {
		t.Fatal(err)
	}
	for services, want := range map[string]string{"10.96.0.0/20": "", "fd00::/112": "the same IP families", "10.0.0.0/11": "kubeadm refuses"} {
		resolved, err := c.WithRanges([]netip.Prefix{netip.MustParsePrefix("10.128.0.0/16")}, []netip.Prefix{netip.MustParsePrefix(services)})
		if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", services, err, want)
		}
		if resolved.Network.ServiceCIDR[0].CIDR.String() != services || c.Network.PodCIDR.known() {
			t.Errorf("got %+v from %+v", resolved.Network, c.Network)
		}
	}
}
