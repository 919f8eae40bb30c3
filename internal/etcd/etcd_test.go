package etcd

import (
	"fmt"
	"net/netip"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
)

func TestRemovable(t *testing.T) {
	// The first is to go. Each is a healthy voter, a dead one, a learner, or no member.
	for members, want := range map[string]string{
		"hhh": "removed", "dhh": "removed", "hh": "removed", "lh": "removed", "dhhhd": "removed", "hhl": "removed",
		"hhd": "refused", "h": "refused", "hl": "refused", "hhhdd": "refused", "-hd": "absent",
	} {
		var list []*etcdserverpb.Member
		var healthy []netip.Addr
		for i, kind := range members {
			ip := netip.MustParseAddr(fmt.Sprint("2001:db8::", i+1))
			if kind != '-' {
				list = append(list, &etcdserverpb.Member{ID: uint64(i + 1), IsLearner: kind == 'l', PeerURLs: []string{"https://[" + ip.String() + "]:2380"}})
			}
			if i > 0 && kind != 'd' {
				healthy = append(healthy, ip)
			}
		}
		got := "absent"
		if id, err := removable(list, netip.MustParseAddr("2001:db8::1"), healthy); err != nil {
			got = "refused"
		} else if id == 1 {
			got = "removed"
		}
		if got != want {
			t.Errorf("%s: it is %s, want %s", members, got, want)
		}
	}
}
