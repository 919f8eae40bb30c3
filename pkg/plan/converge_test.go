package plan

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// TestMain makes every run try the same cases, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// Whatever was cut short or has drifted, one whole plan, in any order that it allows, leaves nothing to do.
func TestPlansConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range rapid.IntRange(0, 3).Draw(t, "earlier applies") {
			steps := drawOrder(t, w.accept(t).Steps)
			for _, step := range steps[:len(steps)-rapid.IntRange(0, len(steps)).Draw(t, "steps undone")] {
				w.do(t, step)
			}
			drift(t, w)
		}
		for _, step := range drawOrder(t, w.accept(t).Steps) {
			w.do(t, step)
		}

		members := fmt.Sprint(w.Record.Members)
		again := w.accept(t)
		if len(again.Steps) > 0 || fmt.Sprint(again.Members) != members {
			t.Fatalf("still to do: %v\nmembers before: %s\nand after: %v", again.Steps, members, again.Members)
		}
		if len(w.Nodes) != len(w.Spec.Hosts) {
			t.Fatalf("%d hosts made %d nodes", len(w.Spec.Hosts), len(w.Nodes))
		}
	})
}

func drawWorld(t *rapid.T) *world {
	names := []string{"cp1", "w1", "cp2", "w2", "cp3"}[:rapid.IntRange(1, 5).Draw(t, "hosts")]
	w := newWorld(rapid.Permutation(names).Draw(t, "order")...)
	w.Spec.Network.Plugin = rapid.SampledFrom([]spec.Plugin{spec.Bridge, spec.NoPlugin}).Draw(t, "plugin")
	if rapid.Bool().Draw(t, "dual stack") {
		w.dualStack()
	}
	for _, name := range names {
		if f := w.Facts[name]; rapid.Bool().Draw(t, "own containerd") {
			f.Containerd, f.Programs["containerd"] = node.Containerd{Own: true}, "1.7.27"
		}
	}
	return w
}

// drawOrder returns the steps in an order that heeds nothing but their Needs.
func drawOrder(t *rapid.T, steps []Step) (order []Step) {
	listed, done := map[string]bool{}, map[string]bool{}
	waits := func(step Step, on map[string]bool) bool {
		return slices.ContainsFunc(step.Needs, func(id string) bool { return !on[id] })
	}
	for _, step := range steps {
		if listed[step.ID] || waits(step, listed) || step.Summary() == "" {
			t.Fatalf("%v is listed twice, too early or without a summary", step)
		}
		listed[step.ID] = true
	}
	for range steps {
		ready := slices.DeleteFunc(slices.Clone(steps), func(step Step) bool { return done[step.ID] || waits(step, done) })
		next := ready[len(ready)-1-rapid.IntRange(0, len(ready)-1).Draw(t, "next")]
		order, done[next.ID] = append(order, next), true
	}
	return order
}

func drift(t *rapid.T, w *world) {
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(w.Facts))).Draw(t, "host")
	f := w.Facts[name]
	changes := map[string]func(){
		"new worker":        func() { w.addHost(fmt.Sprint("w-new", len(w.Facts))) },
		"new control plane": func() { w.addHost(fmt.Sprint("cp-new", len(w.Facts))) },
		"file reordered":    func() { slices.Reverse(w.Spec.Hosts) },
		"new label":         func() { w.host(name).Labels = map[string]string{"pool": "gpu"} },
		"new mirror":        func() { w.Spec.Registries = []spec.Registry{{Name: "docker.io", Mirrors: []string{"https://m"}}} },
		"files deleted":     func() { clear(f.Stamps) },
		"units stopped":     func() { f.Units, f.Tuned = nil, false },
		"owner deleted": func() {
			if !f.Joined {
				f.Owner = nil
			}
		},
	}
	changes[rapid.SampledFrom(slices.Sorted(maps.Keys(changes))).Draw(t, "drift")]()
}
