package portcheck

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// newSite has the hosts n1, n2 and so on, the control planes first.
func newSite(plugin spec.Plugin, planes, workers int) *Site {
	s := &Site{Cluster: &spec.Cluster{Network: spec.Network{Plugin: plugin}}}
	for i := 1; i <= planes+workers; i++ {
		name, ip := fmt.Sprint("n", i), netip.AddrFrom4([4]byte{192, 0, 2, byte(i)})
		h := Host{ID: name, Name: name, Role: spec.Worker, IPs: []netip.Addr{ip}, MTUs: []int{1500}, Public: ip.String()}
		if i <= planes {
			h.Role = spec.ControlPlane
		}
		s.Hosts = append(s.Hosts, h)
	}
	return s
}

func spell(paths []Path) string {
	var words []string
	for _, p := range paths {
		words = append(words, fmt.Sprintf("%s>%s:%s", p.From, p.To, p.Port))
	}
	return strings.Join(words, " ")
}

func TestMatrix(t *testing.T) {
	for name, c := range map[string]struct {
		site   *Site
		change func(*Site)
		want   string
	}{
		"roles": {newSite(spec.NoPlugin, 2, 1), func(s *Site) { s.Hosts[1].Public = "" },
			"n1>n2:6443/tcp n2>n1:6443/tcp n3>n1:6443/tcp n3>n2:6443/tcp n1>n2:10250/tcp n1>n3:10250/tcp n2>n1:10250/tcp n2>n3:10250/tcp " +
				"n1>n2:2379/tcp n2>n1:2379/tcp n1>n2:2380/tcp n2>n1:2380/tcp (operator)>n1:6443/tcp"},
		"a plugin and a rule": {newSite(spec.Calico, 1, 1), func(s *Site) {
			s.Cluster.Checks.Ports = []spec.PortRule{{Port: 53, Protocol: "udp", From: "worker", To: "n1"}, {Port: 179, Protocol: "tcp", From: "all", To: "all"}}
		}, "n2>n1:6443/tcp n1>n2:10250/tcp n1>n2:4789/udp n2>n1:4789/udp n1>n2:179/tcp n2>n1:179/tcp n2>n1:53/udp (operator)>n1:6443/tcp"},
		"external etcd": {newSite(spec.NoPlugin, 2, 0), func(s *Site) {
			s.Cluster.Etcd.External, s.Only = &spec.ExternalEtcd{Endpoints: []string{"https://db.example.com:12379"}}, []string{"n2"}
		}, "n1>n2:6443/tcp n2>n1:6443/tcp n1>n2:10250/tcp n2>n1:10250/tcp n2>etcd:db.example.com:12379/tcp (operator)>n2:6443/tcp"},
		"an added host": {newSite(spec.Flannel, 1, 2), func(s *Site) { s.Only = []string{"n3"} },
			"n3>n1:6443/tcp n1>n3:10250/tcp n1>n3:8472/udp n2>n3:8472/udp n3>n1:8472/udp n3>n2:8472/udp"},
	} {
		c.change(c.site)
		if paths, _ := c.site.Matrix(); spell(paths) != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, spell(paths), c.want)
		}
	}
}

func TestLargeMeshIsSampledWithEveryHostInBothDirections(t *testing.T) {
	for size := MeshLimit; size <= 70; size++ {
		for _, full := range []bool{false, true} {
			site := newSite(spec.Flannel, 1, size-1)
			site.Full = full
			paths, notes := site.Matrix()
			sends, hears := map[string]int{}, map[string]int{}
			for _, p := range paths {
				if p.Protocol == "udp" {
					sends[p.From]++
					hears[p.To]++
				}
			}
			want, sampled := size-1, size > MeshLimit && !full
			if sampled {
				want = Partners
			}
			for _, h := range site.Hosts {
				if sends[h.Name] != want || hears[h.Name] != want || (len(notes) == 1) != sampled {
					t.Fatalf("of %d hosts, %s sends to %d and hears from %d, want %d; notes: %v", size, h.Name, sends[h.Name], hears[h.Name], want, notes)
				}
			}
		}
	}
}

func TestPortsOfALiveNodeAreNeverTaken(t *testing.T) {
	site := newSite(spec.Flannel, 2, 0)
	site.Hosts[0].Live = true
	site.Cluster.Checks.Ports = []spec.PortRule{{Port: 443, Protocol: "tcp", From: "all", To: "all"}}
	for name, task := range NewRound(site, "00000000", false).Tasks {
		for _, l := range task.Listeners {
			if want := name == "n2" || l.Number == 443; l.Spare != want {
				t.Errorf("on %s, %s is spare: %t", name, l.Port, l.Spare)
			}
		}
	}
}

// observe returns what hosts would report if a firewall dropped some packets.
func observe(r *Round, drops func(p Path, size int) bool) map[string]Evidence {
	all := map[string]Evidence{}
	for name, task := range r.Tasks {
		e := Evidence{Lasted: true}
		for _, l := range task.Listeners {
			e.Listening = append(e.Listening, Listening{Port: l.Port, Ours: true})
		}
		for _, p := range task.Probes {
			sent := Sent{Index: p.Index, Result: Open}
			if p.Protocol == "tcp" && drops(r.Paths[p.Index], 0) {
				sent.Result = TimedOut
			}
			e.Sent = append(e.Sent, sent)
		}
		for _, sender := range r.Tasks {
			for _, p := range sender.Probes {
				for _, d := range p.Datagrams {
					if p.To == name && !drops(r.Paths[p.Index], d.Size) {
						e.Received = append(e.Received, d.Token)
					}
				}
			}
		}
		all[name] = e
	}
	return all
}

func TestCauses(t *testing.T) {
	for want, drops := range map[string]func(Path, int) bool{
		"": func(Path, int) bool { return false },
		"nothing reaches n4 on 10250/tcp (timed out)":     func(p Path, _ int) bool { return p.To == "n4" && p.Number == 10250 },
		"nothing reaches n4 on any port (timed out)":      func(p Path, _ int) bool { return p.To == "n4" },
		"n3 reaches nothing on 6443/tcp (timed out)":      func(p Path, _ int) bool { return p.From == "n3" && p.Number == 6443 },
		"n3 reaches nothing on any port (timed out)":      func(p Path, _ int) bool { return p.From == "n3" },
		"no host reaches another on 8472/udp (timed out)": func(p Path, _ int) bool { return p.Protocol == "udp" },
		"n3 cannot reach n4 on 8472/udp (timed out)":      func(p Path, _ int) bool { return p.From == "n3" && p.To == "n4" },
		"n1 cannot reach n2 on any port (timed out)":      func(p Path, _ int) bool { return p.From == "n1" && p.To == "n2" },
		"the path MTU is too small from n1 to n2: the pod network needs 1500, and 1420 bytes were seen to pass": func(p Path, size int) bool {
			return p.From == "n1" && p.To == "n2" && size > 1440
		},
	} {
		site := newSite(spec.Flannel, 2, 2)
		round := NewRound(site, "00000000", true)
		report := round.Judge(site.Cluster, observe(round, drops))
		var got []string
		for _, cause := range report.Causes {
			got = append(got, cause.Text)
		}
		if strings.Join(got, "; ") != want || report.Passed != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatWasNotTestedIsNeverOpen(t *testing.T) {
	site := newSite(spec.Flannel, 1, 1)
	round := NewRound(site, "00000000", false)
	for name, c := range map[string]struct {
		spoil func(n1, n2 *Evidence)
		want  string
	}{
		"a stage failed":     {func(_, n2 *Evidence) { n2.Fault = "no route" }, "n2>n1:6443/tcp n1>n2:10250/tcp n1>n2:8472/udp n2>n1:8472/udp"},
		"no probe was made":  {func(n1, _ *Evidence) { n1.Sent = nil }, "n1>n2:10250/tcp n1>n2:8472/udp"},
		"no listener":        {func(_, n2 *Evidence) { n2.Listening = nil }, "n1>n2:10250/tcp n1>n2:8472/udp"},
		"listeners expired":  {func(_, n2 *Evidence) { n2.Lasted, n2.Received = false, nil }, "n1>n2:8472/udp"},
		"VXLAN, and no nft":  {func(_, n2 *Evidence) { n2.Listening[1].Ours, n2.Listening[1].Holder, n2.Received = false, Kernel, nil }, "n1>n2:8472/udp"},
		"the kubelet is off": {func(n1, n2 *Evidence) { n2.Listening[0].Ours, n1.Sent[0].Result = false, Refused }, "n1>n2:10250/tcp"},
	} {
		evidence := observe(round, func(Path, int) bool { return false })
		n1, n2 := evidence["n1"], evidence["n2"]
		c.spoil(&n1, &n2)
		evidence["n1"], evidence["n2"] = n1, n2

		report := round.Judge(site.Cluster, evidence)
		var failed []Path
		for _, f := range report.Failures {
			failed = append(failed, f.Path)
		}
		if spell(failed) != c.want || report.Passed || slices.ContainsFunc(report.Failures, func(o Outcome) bool { return o.Result != Untested }) {
			t.Errorf("%s: got %+v", name, report.Failures)
		}
	}
}

func TestARoutesOwnMTUDoesNotHideABlackHole(t *testing.T) {
	site := newSite(spec.Flannel, 1, 1)
	round := NewRound(site, "00000000", false)
	for routeMTU, want := range map[int]int{0: 0, 1500: 0, 1400: 1400} {
		evidence := observe(round, func(p Path, size int) bool { return p.From == "n1" && size > 1400 })
		evidence["n1"].Sent[1].RouteMTU = routeMTU
		if narrow := round.Judge(site.Cluster, evidence).MTU; len(narrow) != 1 || narrow[0].Carries != want {
			t.Errorf("with a route of MTU %d, got %+v", routeMTU, narrow)
		}
	}
}

func TestRuleForManySourcesCoversThemAll(t *testing.T) {
	site := newSite(spec.NoPlugin, 1, 9)
	round := NewRound(site, "00000000", false)
	report := round.Judge(site.Cluster, observe(round, func(p Path, _ int) bool { return p.Number == 6443 && p.From != Operator }))
	if want := "ip saddr { 192.0.2.0/28 } tcp dport 6443 accept"; len(report.Causes) != 1 || !strings.Contains(report.Causes[0].Remedy, want) {
		t.Errorf("got %v, want %q", report.Causes, want)
	}
}
