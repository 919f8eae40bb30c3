package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// How far a cluster of cp and w has come before a test's change: the step at which its first apply stopped.
const (
	fresh       = "never applied"
	planned     = "host/cp/claim"
	initialized = "host/w/claim"
	created     = ""
)

func worldAt(t *testing.T, stage string) *world {
	w := newWorld("cp", "w")
	if stage != fresh {
		w.apply(t, stage)
	}
	return w
}

// outline writes steps as "HOST: ACTION ACTION; HOST: ACTION".
func outline(steps []Step) string {
	var text strings.Builder
	for i, step := range steps {
		if i == 0 || steps[i-1].Host != step.Host {
			fmt.Fprintf(&text, "; %s:", cmp.Or(step.Host, "cluster"))
		}
		fmt.Fprintf(&text, " %s", step.Action)
	}
	return strings.TrimPrefix(text.String(), "; ")
}

func TestSteps(t *testing.T) {
	const (
		prepare  = "claim packages system runtime containerd programs network balancer images"
		found    = "certificates kubeadm-init kubeconfig node ready"
		joinBare = prepare + " kubeadm-join node ready"
		verify   = "; cluster: verify"
	)
	for name, test := range map[string]struct {
		stage  string
		change func(*world)
		want   string
	}{
		"bare hosts":   {fresh, func(*world) {}, "cp: " + prepare + " " + found + "; w: " + joinBare + verify},
		"second apply": {created, func(*world) {}, ""},
		"resumed":      {initialized, func(*world) {}, "cp: ready; w: " + joinBare + verify},
		"corrected settings": {initialized, func(w *world) { w.Spec.Kubernetes.ExtraSANs = []string{"k8s"} },
			"cp: images certificates kubeadm-init kubeconfig ready; w: " + joinBare + verify},
		"no network, worker excluded": {fresh, func(w *world) { w.Spec.Network.Plugin, w.Facts["w"] = spec.NoPlugin, nil },
			"cp: claim packages system runtime containerd programs balancer images " + found + verify},
		"second family, worker excluded": {planned, func(w *world) { w.dualStack(); w.Facts["w"] = nil }, "cp: " + prepare + " " + found + verify},

		"new worker":      {created, func(w *world) { w.addHost("w2") }, "cp: network ready; w: network ready; w2: " + joinBare + verify},
		"new label":       {created, func(w *world) { w.host("w").Labels = map[string]string{"a": "b"} }, "w: node" + verify},
		"worker left out": {created, func(w *world) { w.unlist("w"); w.Spec.Kubernetes.ScheduleOnControlPlanes = new(false) }, ""},
		"swap is back":    {created, func(w *world) { w.Facts["w"].Tuned = false }, "w: system ready" + verify},
		"not ready":       {created, func(w *world) { w.Nodes["w"].Status.Conditions = nil }, "w: ready" + verify},
		"node deleted":    {created, func(w *world) { delete(w.Nodes, "w") }, "w: images kubeadm-join node ready" + verify},
		"reinstalled":     {created, func(w *world) { w.Facts["w"] = bare("w", 2) }, "w: " + prepare + " kubeadm-join ready" + verify},
		"API down":        {created, func(w *world) { w.Nodes = nil }, "cp: node ready; w: node ready" + verify},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldAt(t, test.stage)
			test.change(w)
			if got := outline(w.accept(t).Steps); got != test.want {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestHostsWaitOnlyForInitAndEtcd(t *testing.T) {
	want := map[string][]string{
		"host/w/kubeadm-join":   {"host/cp1/kubeadm-init"},
		"host/cp2/kubeadm-join": {"host/cp1/kubeadm-init"},
		"host/cp3/kubeadm-join": {"host/cp1/kubeadm-init", "host/cp2/kubeadm-join"},
	}
	for _, step := range newWorld("w", "cp1", "cp2", "cp3").accept(t).Steps {
		if step.Optional != (step.Host == "w") {
			t.Errorf("%s: Optional is %t", step.ID, step.Optional)
		}
		if step.Action == Label || step.Action == Ready || step.Action == Verify {
			continue
		}
		elsewhere := slices.DeleteFunc(step.Needs, func(id string) bool { return strings.HasPrefix(id, "host/"+step.Host+"/") })
		if !slices.Equal(elsewhere, want[step.ID]) {
			t.Errorf("%s needs %v, want %v", step.ID, elsewhere, want[step.ID])
		}
	}
}

func TestPreparedHostIsClaimedFirst(t *testing.T) {
	w := worldAt(t, "host/w/images")
	w.Facts["w"].Owner = nil
	steps := w.accept(t).Steps
	if images := steps[slices.IndexFunc(steps, func(s Step) bool { return s.Action == Images })]; !slices.Contains(images.Needs, "host/w/claim") {
		t.Errorf("%s needs only %v", images.ID, images.Needs)
	}
}

func TestNodeAddress(t *testing.T) {
	private := []netip.Addr{netip.MustParseAddr("172.16.0.1")}
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"default route":      {func(*world) {}, "[192.0.2.1]"},
		"SSH address":        {func(w *world) { w.Facts["cp"].Resolved = private }, "[172.16.0.1]"},
		"behind NAT":         {func(w *world) { w.Facts["cp"].Resolved = []netip.Addr{netip.MustParseAddr("203.0.113.1")} }, "[192.0.2.1]"},
		"the one it had":     {func(w *world) { w.accept(t); w.Facts["cp"].Resolved = private }, "[192.0.2.1]"},
		"given, same device": {func(w *world) { w.dualStack(); w.host("cp").InternalAddress = private }, "[172.16.0.1 fd02::1]"},
	} {
		w := newWorld("cp")
		w.Facts["cp"].Addresses = append(w.Facts["cp"].Addresses, on("eth1", "172.16.0.1/24"), on("eth1", "fd02::1/64"))
		test.change(w)
		if got := fmt.Sprint(w.accept(t).Members[0].IPs); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestMemberThatIsLeftOutKeepsItsPodRange(t *testing.T) {
	w := worldAt(t, created)
	w.unlist("w")
	w.addHost("w2")
	slices.Reverse(w.Spec.Hosts)
	p := w.accept(t)
	var got []string
	for _, member := range p.Members {
		got = append(got, fmt.Sprint(member.Name, member.PodCIDRs))
	}
	if want := []string{"cp[10.244.0.0/24]", "w[10.244.1.0/24]", "w2[10.244.2.0/24]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(p.Notes) != 1 || !strings.HasPrefix(p.Notes[0], "w is not in the file") {
		t.Errorf("the notes are %q", p.Notes)
	}
}

func TestPromotedWorkerDoesNotBecomeTheFounder(t *testing.T) {
	w := newWorld("w", "cp")
	w.apply(t, "host/w/claim")
	w.host("w").Role = spec.ControlPlane
	p := w.accept(t)
	if steps := outline(p.Steps); node.ControlPlanes(p.Members)[0].Name != "cp" || !strings.Contains(steps, "certificates kubeadm-join") {
		t.Errorf("got the members %v and the steps %s", p.Members, steps)
	}
}

func TestAnotherMachineAtAnAddressIsOneNewNode(t *testing.T) {
	w := newWorld("cp", "w")
	host := w.host("w")
	host.Name = ""
	w.Facts[host.ID()] = bare("Old", 2)
	w.apply(t, created)
	w.Facts[host.ID()] = bare("New", 3)
	p := w.accept(t)
	if steps := outline(p.Steps); strings.Contains(steps, "old:") || !strings.Contains(steps, "new: claim") || len(p.Notes) != 1 {
		t.Errorf("got the steps %s and the notes %q", steps, p.Notes)
	}
}

func TestSurveyAndReset(t *testing.T) {
	w := newWorld("cp", "w", "w2")
	var got []string
	for _, step := range slices.Concat(ForSurvey(w.Spec, []string{"w2"}), ForReset(w.accept(t).Members[:1])) {
		got = append(got, fmt.Sprint(step.ID, " ", step.Optional))
	}
	if want := []string{"host/cp/facts false", "host/w/facts true", "host/cp/reset true"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLocatePlacesMembersThatMakeWouldRefuse(t *testing.T) {
	w := newWorld("cp", "w")
	w.apply(t, "")
	w.Facts["cp"].EtcdData = false
	if members, refusals := Locate(w.Input); len(members) != 2 || len(refusals) > 0 {
		t.Errorf("got %v and %v", members, refusals)
	}
}

func TestPodRangesFollowMaxPodsAndSpareACarvedServiceRange(t *testing.T) {
	w := newWorld("cp", "a", "b")
	w.Spec.Kubernetes.Kubelet = spec.Settings(`{"maxPods":30}`)
	w.Spec.Network.PodCIDR, w.Spec.Network.ServiceCIDR = ranges("10.244.0.0/24"), ranges("10.244.0.224/27")
	if last := w.accept(t).Members[2].PodCIDRs[0]; last.String() != "10.244.0.128/26" {
		t.Errorf("the third node has %s", last)
	}
	w.addHost("c")
	if made, err := Make(w.Input); err == nil {
		t.Errorf("a fourth node fits: %v", made.Members)
	}
}
