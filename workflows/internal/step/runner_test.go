package step

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/internal/logging"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

// bench runs steps in Temporal's test environment, whose clock skips ahead whenever all is idle.
type bench struct {
	*testing.T
	env *testsuite.TestWorkflowEnvironment

	mu     sync.Mutex
	faults map[string]error
	calls  []activities.Ref
	ending operation.Ending
}

func newBench(t *testing.T, faults map[string]error) *bench {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(logging.SDK(zap.NewNop()))
	b := &bench{T: t, env: suite.NewTestWorkflowEnvironment(), faults: faults}
	b.env.SetTestTimeout(time.Minute)
	register := func(name string, fn any) { b.env.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: name}) }
	register(operation.Begin, func(context.Context, operation.Beginning) (int64, error) { return 7, nil })
	register(operation.End, func(_ context.Context, e operation.Ending) error {
		b.ending = e
		return nil
	})
	register("work", func(_ context.Context, ref activities.Ref) error {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.calls = append(b.calls, ref)
		return activities.Failure(b.faults[ref.Step])
	})
	return b
}

// The steps: a, then b and c side by side, then d after b.
func (b *bench) run() error {
	steps := []plan.Step{
		{ID: "a", Action: "work"},
		{ID: "b", Action: "work", Needs: []string{"a"}, Optional: true},
		{ID: "c", Action: "work", Needs: []string{"a"}},
		{ID: "d", Action: "work", Needs: []string{"b"}},
	}
	b.env.ExecuteWorkflow(func(ctx workflow.Context) error {
		return Run(ctx, Operation{Kind: "test", Cluster: "prod"}, func(r *Runner) error { return r.Do(steps...) })
	})
	return b.env.GetWorkflowError()
}

// at acts at a time on the workflow's clock.
func (b *bench) at(d time.Duration, act func()) { b.env.RegisterDelayedCallback(act, d) }

func (b *bench) mend(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.faults, id)
}

func (b *bench) attempts(id string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(b.calls), func(ref activities.Ref) bool { return ref.Step != id }))
}

func (b *bench) status() (op progress.Operation) {
	answer, err := b.env.QueryWorkflow(StatusQuery)
	if err == nil {
		err = answer.Get(&op)
	}
	if err != nil {
		b.Error(err)
	}
	return op
}

// expect checks the operation's state, and then that of each step.
func (b *bench) expect(want string) {
	b.Helper()
	op := b.status()
	got := string(op.State) + ":"
	for _, step := range op.Steps {
		got += " " + string(step.State)
	}
	if got != want {
		b.Errorf("got  %s\nwant %s", got, want)
	}
}

var (
	errFlaky  = errors.New("connection refused")
	errBroken = fault.New(fault.NeedsPerson, "the key is wrong").Fix("Correct it.")
)

func TestStepsRunInOrderWithRisingTries(t *testing.T) {
	b := newBench(t, nil)
	if err := b.run(); err != nil {
		t.Fatal(err)
	}
	b.expect("succeeded: succeeded succeeded succeeded succeeded")
	try := map[string]int64{}
	for _, ref := range b.calls {
		if try[ref.Step] = ref.Try; ref.Epoch != 7 || ref.Cluster != "prod" {
			t.Errorf("a step got %+v", ref)
		}
	}
	if len(b.calls) != 4 || try["a"] >= try["b"] || try["a"] >= try["c"] || try["b"] >= try["d"] || b.ending.State != progress.Succeeded {
		t.Errorf("calls: %+v, ending: %+v", b.calls, b.ending)
	}
}

func TestTransientErrorParksAndGoesOnByItself(t *testing.T) {
	b := newBench(t, map[string]error{"b": errFlaky})
	b.at(5*time.Second, func() { b.expect("running: succeeded running succeeded waiting") })
	b.at(time.Minute, func() {
		b.expect("parked: succeeded parked succeeded waiting")
		if step := b.status().Steps[1]; !step.Retrying || step.Message != errFlaky.Error() {
			t.Errorf("the parked step is %+v", step)
		}
		b.mend("b")
	})
	if err := b.run(); err != nil {
		t.Fatal(err)
	}
	b.expect("succeeded: succeeded succeeded succeeded succeeded")
}

func TestErrorThatNeedsAPersonParksAtOnceUntilRetried(t *testing.T) {
	b := newBench(t, map[string]error{"b": errBroken})
	b.at(24*time.Hour, func() {
		b.expect("parked: succeeded parked succeeded waiting")
		if step := b.status().Steps[1]; step.Retrying || step.Message != errBroken.Error() || b.attempts("b") != 1 {
			t.Errorf("after %d attempts, the parked step is %+v", b.attempts("b"), step)
		}
		b.mend("b")
		b.env.SignalWorkflow(Retry, nil)
	})
	if err := b.run(); err != nil || b.attempts("b") != 2 || b.attempts("c") != 1 {
		t.Errorf("got %v after %+v", err, b.calls)
	}
}

func TestSkipTakesDependentsAlong(t *testing.T) {
	for _, cause := range []error{errBroken, errFlaky} {
		b := newBench(t, map[string]error{"b": cause})
		b.at(time.Minute, func() { b.env.SignalWorkflow(Skip, "b") })
		if err := b.run(); err != nil {
			t.Fatal(err)
		}
		b.expect("succeeded: succeeded skipped succeeded skipped")
	}
}

func TestSignalsThatNothingAwaitsAreDroppedVisibly(t *testing.T) {
	b := newBench(t, map[string]error{"b": errBroken, "c": errBroken})
	cases := []struct {
		signal string
		arg    any
		why    string
	}{
		{Skip, nil, "several steps are parked"},
		{Skip, Order{Step: "c"}, "cannot do without c"},
		{Retry, "a", "no parked step has the ID a"},
		{Retry, []int{1}, "no parked step has the ID [1]"},
		{Resume, nil, "not paused"},
	}
	for i, c := range cases {
		b.at(time.Duration(i+1)*time.Minute, func() { b.env.SignalWorkflow(c.signal, c.arg) })
	}
	b.at(time.Hour, func() {
		b.expect("parked: succeeded parked parked waiting")
		b.env.SignalWorkflow(Abort, nil)
	})
	_ = b.run()
	notes := b.status().Notes
	for i, c := range cases {
		if i >= len(notes) || !strings.Contains(notes[i], c.why) {
			t.Errorf("note %d of %q does not say %q", i, notes, c.why)
		}
	}
}

func TestAbortAndCancelListWhatIsHalfDone(t *testing.T) {
	for name, stop := range map[string]func(*bench){
		"abort":  func(b *bench) { b.env.SignalWorkflow(Abort, nil) },
		"cancel": func(b *bench) { b.env.CancelWorkflow() },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, map[string]error{"b": errBroken, "c": errFlaky})
			b.at(time.Minute, func() { stop(b) })
			if err := b.run(); !temporal.IsCanceledError(err) {
				t.Errorf("got %v", err)
			}
			b.expect("aborted: succeeded aborted aborted waiting")
			if b.ending.State != progress.Aborted || b.ending.Message != "Left half-done: b, c." {
				t.Errorf("it was recorded as %+v", b.ending)
			}
		})
	}
}

func TestAbortLetsARunningStepFinishUnlessNow(t *testing.T) {
	for now, want := range map[bool]string{false: "aborted: succeeded waiting waiting waiting", true: "aborted: aborted waiting waiting waiting"} {
		b := newBench(t, map[string]error{"a": errFlaky})
		b.at(2*time.Second, func() { b.env.SignalWorkflow(Abort, Order{Now: now}) })
		b.at(5*time.Second, func() { b.mend("a") })
		_ = b.run()
		b.expect(want)
	}
}

func TestPauseStartsNothingAndStopsSlowRetries(t *testing.T) {
	b := newBench(t, map[string]error{"a": errFlaky})
	b.at(time.Minute, func() { b.env.SignalWorkflow(Pause, nil) })
	b.at(2*time.Minute, func() { b.mend("a") })
	b.at(time.Hour, func() {
		b.expect("paused: parked waiting waiting waiting")
		b.env.SignalWorkflow(Retry, nil)
	})
	b.at(2*time.Hour, func() {
		b.expect("paused: succeeded waiting waiting waiting")
		b.env.SignalWorkflow(Resume, nil)
	})
	if err := b.run(); err != nil {
		t.Fatal(err)
	}
}

func TestInvalidAndSupersededFailTheOperation(t *testing.T) {
	for _, kind := range []fault.Kind{fault.Invalid, fault.Superseded} {
		b := newBench(t, map[string]error{"a": fault.New(kind, "no")})
		if err := b.run(); activities.Explain(err).Kind != kind {
			t.Errorf("got %v, want a fault of kind %s", err, kind)
		}
		b.expect("failed: failed waiting waiting waiting")
		if op := b.status(); op.Fault != kind || op.Message != "no" || b.attempts("a") != 1 {
			t.Errorf("the operation is %+v", op)
		}
	}
}
