package workflows

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/activities/check"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/internal/logging"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// site stands in for the activities, to show the order in which Apply calls them.
type site struct {
	env *testsuite.TestWorkflowEnvironment

	mu sync.Mutex
	troubles
	foreign string
	// plans has, for each plan that was made, the hosts that it left out.
	plans []string
}

// troubles name a host each, and last until a person mends them.
type troubles struct{ down, silent, unfit, blocked string }

func newSite(troubles troubles) *site {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(logging.SDK(zap.NewNop()))
	s := &site{env: suite.NewTestWorkflowEnvironment(), troubles: troubles}
	s.env.SetTestTimeout(time.Minute)
	cluster := &spec.Cluster{Hosts: []spec.Host{{Name: "plane", Role: spec.ControlPlane}, {Name: "w1"}, {Name: "w2"}}}
	for name, fn := range map[plan.Action]any{
		operation.Begin: func(context.Context, operation.Beginning) (int64, error) { return 1, nil },
		operation.End:   func(context.Context, operation.Ending) error { return nil },
		plan.Claim:      func(context.Context, activities.Ref) error { return nil },
		plan.Survey: func(_ context.Context, _ activities.Ref, scope activities.Scope) (operation.Work, error) {
			return operation.Work{Steps: plan.ForSurvey(cluster, scope.Without)}, nil
		},
		plan.Allocate: func(context.Context, activities.Ref, alloc.Round) (alloc.Allocation, error) {
			return alloc.Allocation{}, nil
		},
		plan.Vet: func(_ context.Context, _ activities.Ref, scope activities.Scope) ([]string, error) {
			return slices.DeleteFunc([]string{"plane", "w1", "w2"}, func(host string) bool { return slices.Contains(scope.Without, host) }), nil
		},
		plan.Measure: func(_ context.Context, ref activities.Ref) error { return s.answer(ref.Host, &s.silent) },
		plan.Observe: func(_ context.Context, ref activities.Ref) error { return s.answer(ref.Host, &s.down) },
		plan.Decide:  s.decide,
	} {
		s.env.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: string(name)})
	}
	s.env.RegisterWorkflowWithOptions(s.checkHosts, workflow.RegisterOptions{Name: CheckHostsName})
	s.env.RegisterWorkflowWithOptions(s.checkPorts, workflow.RegisterOptions{Name: CheckPortsName})
	return s
}

//workflowcheck:ignore A stand-in, which is never replayed.
func (s *site) checkHosts(workflow.Context, CheckInput) (verdict check.Verdict, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.silent != "" {
		verdict.Silent = []plan.Step{plan.OnHost(s.silent, plan.Measure)}
		verdict.Silent[0].Optional = s.silent != "plane"
	}
	verdict.Hosts = map[string]string{s.unfit: "too small"}
	return verdict, nil
}

//workflowcheck:ignore A stand-in, which is never replayed.
func (s *site) checkPorts(workflow.Context, CheckInput) (check.Verdict, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return check.Verdict{Stop: s.blocked}, nil
}

func (s *site) answer(host string, fails *string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if host == *fails {
		return activities.Failure(fault.New(fault.NeedsPerson, "down"))
	}
	return nil
}

func (s *site) decide(_ context.Context, _ activities.Ref, scope activities.Scope) (operation.Work, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plans = append(s.plans, fmt.Sprint(scope.Without))
	if s.foreign != "" && !slices.Contains(scope.Without, s.foreign) {
		return operation.Work{}, activities.Failure(fault.New(fault.Invalid, "foreign"))
	}
	return operation.Work{Steps: []plan.Step{plan.OnHost("plane", plan.Claim)}, Again: len(scope.Remove) > 0}, nil
}

func TestApplyRounds(t *testing.T) {
	for _, c := range []struct {
		name, foreign, signal string
		troubles
		exclude, remove, plans []string
		fails                  fault.Kind
	}{
		{name: "all hosts answer", plans: []string{"[]"}},
		{name: "a removal is followed by one more round", remove: []string{"old"}, plans: []string{"[]", "[]"}},
		{name: "a control plane is awaited", troubles: troubles{down: "plane"}, signal: Retry, plans: []string{"[]"}},
		{name: "a worker node gets a later round", troubles: troubles{down: "w1"}, signal: Retry, exclude: []string{"w2"}, plans: []string{"[w2 w1]", "[w2]"}},
		{name: "a skipped worker node gets none", troubles: troubles{down: "w1"}, signal: Skip, plans: []string{"[w1]"}},
		{name: "an unfit worker node gets a later round", troubles: troubles{unfit: "w2"}, signal: Retry, plans: []string{"[w2]", "[]"}},
		{name: "so does one that goes silent in its check", troubles: troubles{silent: "w2"}, signal: Retry, plans: []string{"[w2]", "[]"}},
		{name: "a silent control plane is awaited", troubles: troubles{silent: "plane", unfit: "w2"}, signal: Abort, fails: fault.Transient},
		{name: "a blocked path holds up all", troubles: troubles{blocked: "w2"}, signal: Abort, fails: fault.Transient},
		{name: "until it is opened", troubles: troubles{blocked: "w2"}, signal: Retry, plans: []string{"[]"}},
		{name: "a refusal before any change is invalid input", foreign: "w1", plans: []string{"[]"}, fails: fault.Invalid},
		{name: "a refusal after changes is not", troubles: troubles{down: "w1"}, foreign: "w1", signal: Retry, plans: []string{"[w1]", "[]"}, fails: fault.NeedsPerson},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(c.troubles)
			s.foreign = c.foreign
			s.env.RegisterDelayedCallback(func() {
				s.mu.Lock()
				s.troubles = troubles{}
				s.mu.Unlock()
				s.env.SignalWorkflow(c.signal, nil)
			}, time.Hour)
			s.env.ExecuteWorkflow(Apply, ApplyInput{Cluster: "prod", Exclude: c.exclude, Remove: c.remove})

			var fails fault.Kind
			if err := s.env.GetWorkflowError(); err != nil {
				fails = activities.Explain(err).Kind
			}
			if fails != c.fails || !slices.Equal(s.plans, c.plans) {
				t.Errorf("it failed with %q after plans without %v, want %q after %v", fails, s.plans, c.fails, c.plans)
			}
		})
	}
}
