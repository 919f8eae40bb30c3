//go:build lab

package e2e

import (
	"regexp"
	"testing"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func (l *lifecycle) planChangesNothing(t *testing.T) {
	before := l.footprints(t)
	contains(t, l.run(t, 0, "plan", "--exit-code", "-f", l.file.save(t)).stdout, "nothing to do")

	const setting = "restrict_oom_score_adj = true\n"
	edited := l.file.with(t, "pool: gpu", "pool: cpu").with(t, setting, setting+"      registry.configs.example.auth.password = \"hunter2\"\n").save(t)
	text := l.run(t, 1, "plan", "--exit-code", "-f", edited).stdout
	contains(t, text, `~ hosts[n2].labels.pool: "gpu" -> "cpu"`, "auth.password: (secret)")
	if !regexp.MustCompile(`(?s)\n1 +n1 [^\n]*restarts containerd.*\n2 +n2 [^\n]*restarts containerd.*\n3 +n3 `).MatchString(text) {
		t.Errorf("the plan does not restart one containerd after another:\n%s", text)
	}
	contains(t, l.run(t, 2, "plan", "-f", (l.file+"network: {podCIDR: 10.200.0.0/16}\n").save(t)).stderr, "cannot change")
	unchanged(t, "a host", before, l.footprints(t))
}

func (l *lifecycle) badBalancer(t *testing.T) {
	const running = "systemctl show -p InvocationID slipway-balancer"
	before := on(t, "n2", running)
	contains(t, l.apply(t, 3, l.file+"images: {haproxy: registry.k8s.io/busybox:1}\n").stderr, "host/n2/balancer", "does not run")
	l.apply(t, 0, l.file)
	unchanged(t, "the balancer", before, on(t, "n2", running))
}

func (l *lifecycle) remove(t *testing.T) {
	api := l.api(t, "life")
	api.serve(t, "n3")
	api.fetch(t, "n2", webURL)
	budgets := api.PolicyV1().PodDisruptionBudgets("default")
	if _, err := budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
	}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}

	without := clusterFile(regexp.MustCompile(`(?m)^  - \{address: `+address("n3")+`.*\n`).ReplaceAllString(string(l.file), ""))
	before := footprint(t, "n3")
	contains(t, l.apply(t, 0, without).stdout, "n3 is not in the file")
	contains(t, l.apply(t, 2, l.file, "--remove", "n3").stderr, "the file still has")
	contains(t, l.apply(t, 2, without, "--remove", "n9").stderr, "exactly one host")
	contains(t, l.run(t, 0, "plan", "-f", without.save(t), "--remove", "n3").stdout, "evicts its pods", "destroys")
	unchanged(t, "a host that the file leaves out", before, footprint(t, "n3"))

	l.apply(t, 0, without, "--remove", "n3", "--detach")
	l.awaitLog(t, "life", "violate the pod's disruption budget")
	unchanged(t, "a host whose drain is blocked", before, footprint(t, "n3"))
	if err := budgets.Delete(t.Context(), "web", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	l.run(t, 0, "follow", "life")

	api.readyNodes(t, "n1", "n2")
	on(t, "n3", "test ! -e /var/lib/slipway-node -a ! -e /etc/kubernetes/kubelet.conf")
	if left := on(t, "n1", "ip route") + l.run(t, 0, "alloc", "list").stdout; regexp.MustCompile(address("n3")).MatchString(left) {
		t.Errorf("n3 is still in:\n%s", left)
	}
	l.run(t, 0, "plan", "--exit-code", "-f", without.save(t))
}
