package render

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-k8s/slipway/internal/kube"
)

// These annotations list the labels and taints that came from the cluster file. Only those are ever removed.
const (
	ownLabels = "slipway/labels"
	ownTaints = "slipway/taints"
)

// Object returns a Node object with the labels, taints and pod ranges that the member should have,
// and whether that differs from current.
func (n Node) Object(current *corev1.Node) (want *corev1.Node, changed bool) {
	want = current.DeepCopy()

	labels := map[string]string{"node-role.kubernetes.io/" + string(n.Self.Role): ""}
	maps.Copy(labels, n.Host().Labels)
	for _, key := range strings.Fields(current.Annotations[ownLabels]) {
		delete(want.Labels, key)
	}
	for key, value := range labels {
		metav1.SetMetaDataLabel(&want.ObjectMeta, key, value)
	}
	metav1.SetMetaDataAnnotation(&want.ObjectMeta, ownLabels, strings.Join(slices.Sorted(maps.Keys(labels)), " "))

	taints, owned := n.taints(), strings.Fields(current.Annotations[ownTaints])
	var ids []string
	for _, taint := range taints {
		ids = append(ids, taintID(taint))
	}
	want.Spec.Taints = slices.DeleteFunc(want.Spec.Taints, func(t corev1.Taint) bool {
		return slices.Contains(owned, taintID(t)) && !slices.Contains(ids, taintID(t))
	})
	for _, taint := range taints {
		if i := slices.IndexFunc(want.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); i >= 0 {
			want.Spec.Taints[i].Value = taint.Value
		} else {
			want.Spec.Taints = append(want.Spec.Taints, taint)
		}
	}
	metav1.SetMetaDataAnnotation(&want.ObjectMeta, ownTaints, strings.Join(ids, " "))

	// A node that is in the file again is not leaving after all.
	if want.Annotations[kube.Leaving] != "" {
		delete(want.Annotations, kube.Leaving)
		want.Spec.Unschedulable = false
	}
	if len(n.Self.PodCIDRs) > 0 && want.Spec.PodCIDR == "" {
		want.Spec.PodCIDRs = strings.Split(commaList(n.Self.PodCIDRs), ",")
		want.Spec.PodCIDR = want.Spec.PodCIDRs[0]
	}
	return want, !equality.Semantic.DeepEqual(current, want)
}

// Labelled reports whether a Node has ever been given what Object returns.
func Labelled(object *corev1.Node) bool { return object.Annotations[ownLabels] != "" }

func (n Node) taints() []corev1.Taint {
	taints := []corev1.Taint{}
	for _, t := range n.Host().Taints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	reserved := corev1.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}
	if n.Self.IsControlPlane() && !n.Spec.SchedulesOnControlPlanes() &&
		!slices.ContainsFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&reserved) }) {
		taints = append(taints, reserved)
	}
	return taints
}

func taintID(t corev1.Taint) string { return t.Key + ":" + string(t.Effect) }
