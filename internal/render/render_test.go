package render

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

const oneHost = "{name: prod, kubernetes: {version: 1.34.3}, hosts: [{name: cp, address: 192.0.2.1}]}"

func TestKubeadmSettingsAreMergePatches(t *testing.T) {
	n := lastNode(oneHost)
	n.Spec.Kubernetes.Kubelet = spec.Settings(`{"cgroupDriver": null, "containerLogMaxFiles": 9007199254740993}`)
	n.Spec.Kubernetes.Kubeadm = spec.Settings(`{"controllerManager": {"extraArgs": [{"name": "v", "value": "2"}], "extraEnvs": []}}`)
	config := string(must(n.InitConfig()))
	for text, want := range map[string]bool{
		"cgroupDriver":     false,
		"9007199254740993": true,
		"extraEnvs":        true,
		"  - name: allocate-node-cidrs\n    value: \"false\"\n  - name: v\n": true,
	} {
		if strings.Contains(config, text) != want {
			t.Errorf("has %q: want %t\n%s", text, want, config)
		}
	}
}

func TestInitDigestFollowsWhatKubeadmIsGiven(t *testing.T) {
	digest := func(kubelet, label string) string {
		n := lastNode(oneHost)
		n.Spec.Hosts[0].Kubelet, n.Spec.Hosts[0].Labels = spec.Settings(kubelet), map[string]string{"pool": label}
		return must(n.InitDigest())
	}
	if digest(`{"maxPods":1}`, "a") == digest(`{"maxPods":2}`, "a") {
		t.Error("it misses a change in a patch")
	}
	if digest(`{"maxPods":1}`, "a") != digest(`{"maxPods":1}`, "b") {
		t.Error("it changes with a label")
	}
}

func TestSwapFollowsTheKubelet(t *testing.T) {
	for _, test := range []struct {
		cluster, host string
		keep          bool
	}{
		{"", "", false},
		{`{"failSwapOn":false}`, `{"maxPods":1}`, true},
		{`{"failSwapOn":true}`, `{"failSwapOn":false}`, true},
		{`{"failSwapOn":false}`, `{"failSwapOn":true}`, false},
		{`{"failSwapOn":false}`, `{"failSwapOn":null}`, false},
	} {
		n := lastNode(oneHost)
		n.Spec.Kubernetes.Kubelet, n.Spec.Hosts[0].Kubelet = spec.Settings(test.cluster), spec.Settings(test.host)
		if got := n.keepsSwap(); got != test.keep {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestObjectRemovesOnlyWhatSlipwaySet(t *testing.T) {
	n, object := lastNode(oneHost), &corev1.Node{}
	object.Labels = map[string]string{"theirs": "kept"}
	object.Spec.Taints = []corev1.Taint{{Key: "theirs", Effect: corev1.TaintEffectNoExecute}}
	const role = "node-role.kubernetes.io/control-plane"

	for i, step := range []struct {
		labels     map[string]string
		taints     []spec.Taint
		schedule   bool
		wantTaints []string
	}{
		{map[string]string{"pool": "a", "old": ""}, []spec.Taint{{Key: "gpu", Value: "a", Effect: "NoSchedule"}}, false,
			[]string{"theirs:NoExecute", "gpu=a:NoSchedule", role + ":NoSchedule"}},
		{map[string]string{"pool": "b"}, []spec.Taint{{Key: "gpu", Value: "b", Effect: "NoSchedule"}}, true,
			[]string{"theirs:NoExecute", "gpu=b:NoSchedule"}},
		{nil, nil, true, []string{"theirs:NoExecute"}},
	} {
		n.Spec.Hosts[0].Labels, n.Spec.Hosts[0].Taints, n.Spec.Kubernetes.ScheduleOnControlPlanes = step.labels, step.taints, &step.schedule
		var changed bool
		if object, changed = n.Object(object); !changed {
			t.Errorf("step %d: no change is reported", i)
		}
		if _, changed = n.Object(object); changed {
			t.Errorf("step %d: it changes twice", i)
		}

		wantLabels := map[string]string{"theirs": "kept", role: ""}
		maps.Copy(wantLabels, step.labels)
		var taints []string
		for _, taint := range object.Spec.Taints {
			taints = append(taints, taint.ToString())
		}
		if !maps.Equal(object.Labels, wantLabels) || !slices.Equal(taints, step.wantTaints) || object.Spec.PodCIDR != "10.244.0.0/24" {
			t.Errorf("step %d: got %v, %v and %s", i, object.Labels, taints, object.Spec.PodCIDR)
		}
	}
}
