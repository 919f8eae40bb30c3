package remote

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

var owner = Fence{Store: "S1", Cluster: "prod", Epoch: 9, Step: "host/n1/system", Attempt: 2}

// claimed returns a writer whose host belongs to owner.
func claimed(t *testing.T) *Writer {
	t.Helper()
	w := newServer(t).host(t).Writer(owner)
	ok(t, w.Claim(t.Context()))
	return w
}

func TestFence(t *testing.T) {
	for name, test := range map[string]struct {
		edit    func(*Fence)
		kind    fault.Kind
		refusal string
	}{
		"same attempt":           {edit: func(*Fence) {}},
		"later attempt":          {edit: func(f *Fence) { f.Attempt = 10 }},
		"another step's first":   {edit: func(f *Fence) { f.Step, f.Attempt = "host/n1/images", 1 }},
		"later epoch's first":    {edit: func(f *Fence) { f.Epoch, f.Attempt = 10, 1 }},
		"earlier attempt":        {func(f *Fence) { f.Attempt = 1 }, fault.Superseded, "a later attempt"},
		"earlier epoch":          {func(f *Fence) { f.Epoch, f.Attempt = 8, 99 }, fault.Superseded, "operation 9 has taken over from operation 8"},
		"another cluster":        {func(f *Fence) { f.Cluster, f.Epoch = "test", 99 }, fault.NeedsPerson, "another cluster: prod"},
		"same name, other store": {func(f *Fence) { f.Store, f.Epoch = "S2", 99 }, fault.NeedsPerson, "another Slipway store"},
	} {
		t.Run(name, func(t *testing.T) {
			first, fence, path := claimed(t), owner, filepath.Join(t.TempDir(), "changed")
			test.edit(&fence)
			w := first.Writer(fence)
			_, err := w.Change(t.Context(), Command{Script: `printf %s "$#" >"$1"`, Args: []string{path}})
			if test.refusal == "" {
				ok(t, err)
				wantFile(t, path, "1")
				return
			}
			for _, err := range []error{err, w.Claim(t.Context()), w.Upload(t.Context(), FileOf(path, 0o600, nil)), w.Release(t.Context())} {
				wantFault(t, err, test.kind, test.refusal)
				if errors.Is(err, ErrForeign) != (test.kind == fault.NeedsPerson) {
					t.Errorf("%v is wrong about ErrForeign", err)
				}
			}
			if exists(path) {
				t.Error("the host was changed")
			}
			ok(t, first.Assert(t.Context()))
		})
	}
}

func TestAssertShutsOutEarlierOperations(t *testing.T) {
	old, later := claimed(t), owner
	later.Epoch, later.Step = owner.Epoch+1, "host/n1/facts"
	ok(t, old.Writer(later).Assert(t.Context()))
	wantFault(t, old.Assert(t.Context()), fault.Superseded, "taken over")
}

func TestOneOfRacingClaimsWins(t *testing.T) {
	h := newServer(t).host(t)
	var results []<-chan error
	for i := range maxSessions {
		fence := owner
		fence.Cluster = strconv.Itoa(i)
		results = append(results, start(func() error { return h.Writer(fence).Claim(t.Context()) }))
	}
	won := 0
	for _, result := range results {
		if err := await(t, result); err == nil {
			won++
		} else if !errors.Is(err, ErrForeign) {
			t.Error(err)
		}
	}
	if won != 1 {
		t.Errorf("%d clusters claimed the host", won)
	}
}

func TestChangeHoldsTheLock(t *testing.T) {
	output, err := claimed(t).Change(t.Context(), Command{Script: `flock -n "$state/lock" echo free || echo held`})
	if err != nil || string(output) != "held\n" {
		t.Errorf("the lock was %q (%v)", output, err)
	}
}

func TestRelease(t *testing.T) {
	w := claimed(t)
	if mode := must(os.Stat(w.pool.stateDir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the state's mode is %o, want 700", mode)
	}
	ok(t, w.Release(t.Context()))
	for _, err := range []error{w.Assert(t.Context()), w.Release(t.Context())} {
		if !errors.Is(err, ErrUnclaimed) || fault.KindOf(err) != fault.NeedsPerson {
			t.Errorf("got %v, want %v", err, ErrUnclaimed)
		}
	}
	if exists(w.pool.stateDir) {
		t.Error("the state is still there")
	}
	ok(t, w.Writer(Fence{Store: "S2", Cluster: "test", Epoch: 1, Step: "claim", Attempt: 1}).Claim(t.Context()))
}
