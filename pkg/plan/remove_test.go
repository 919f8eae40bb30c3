package plan

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/pkg/fault"
)

// Whichever hosts are dead, added and removed, an accepted plan never takes etcd's quorum in any order that it
// allows, and its successor leaves nothing to do. A refused one would have taken the quorum, or the last member.
func TestRemovalsKeepTheQuorum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"w1", "cp1", "cp2", "cp3", "cp4", "cp5"}[:rapid.IntRange(2, 6).Draw(t, "hosts")]
		w := newWorld(names...)
		w.apply(t, "")
		voters := map[string]bool{}
		for _, name := range names {
			dead, removed := rapid.IntRange(0, 3).Draw(t, "dead") == 0, rapid.Bool().Draw(t, "removed")
			if dead {
				w.Nodes[name].Status.Conditions[0].Status, w.Facts[name] = corev1.ConditionUnknown, nil
			}
			if removed {
				w.unlist(name)
				w.Remove = append(w.Remove, name)
			}
			if strings.HasPrefix(name, "cp") {
				voters[name] = !dead
			}
		}
		if !quorate(voters, nil) {
			t.Skip("the API would not answer")
		}
		if rapid.Bool().Draw(t, "replacement") {
			w.addHost("cp-new")
		}

		if _, err := Make(w.Input); err != nil {
			if fault.KindOf(err) != fault.Invalid || quorate(voters, w.Remove) {
				t.Fatalf("refused without need: %v", err)
			}
			return
		}
		for again := true; again; {
			made := w.accept(t)
			again = made.Again
			for _, step := range drawOrder(t, made.Steps) {
				if w.do(t, step); step.Action == LeaveEtcd {
					delete(voters, step.Host)
				}
				if !quorate(voters, nil) {
					t.Fatalf("after %s, etcd is %v", step.ID, voters)
				}
			}
		}
		if again := w.accept(t); len(again.Steps) > 0 || slices.ContainsFunc(w.Remove, func(name string) bool { return w.Nodes[name] != nil }) {
			t.Fatalf("still to do: %v, with the nodes %v", again.Steps, w.Nodes)
		}
	})
}

func TestHalfRemovedHostsThatAreListedAgain(t *testing.T) {
	w := newWorld("cp1", "cp2", "w")
	w.apply(t, "")
	w.Nodes["w"].Annotations[kube.Leaving], w.Nodes["w"].Spec.Unschedulable = "true", true
	if w.apply(t, ""); w.Nodes["w"].Spec.Unschedulable {
		t.Error("the worker node stays cordoned")
	}
	w.Nodes["cp2"].Annotations[kube.Leaving] = "true"
	if _, err := Make(w.Input); err == nil || !strings.Contains(err.Error(), "--remove cp2") {
		t.Errorf("a control plane that may have left etcd got %v", err)
	}
}

func quorate(voters map[string]bool, without []string) bool {
	up, all := 0, 0
	for name, alive := range voters {
		if !slices.Contains(without, name) {
			if all++; alive {
				up++
			}
		}
	}
	return up*2 > all
}
