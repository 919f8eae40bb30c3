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
	"go.uber.org/zap"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/internal/logging"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// site stands in for the activities, to show the order in which Apply calls them.
type site struct {
	env *testsuite.TestWorkflowEnvironment

	mu      sync.Mutex
	down    string
	foreign string
	// plans has, for each plan that was made, the hosts that it left out.
	plans []string
}

func newSite(down string) *site {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(logging.SDK(zap.NewNop()))
	s := &site{env: suite.NewTestWorkflowEnvironment(), down: down}
	s.env.SetTestTimeout(time.Minute)
	cluster := &spec.Cluster{Hosts: []spec.Host{{Name: "plane", Role: spec.ControlPlane}, {Name: "w1"}, {Name: "w2"}}}
	for name, fn := range map[plan.Action]any{
		operation.Begin: func(context.Context, operation.Beginning) (int64, error) { return 1, nil },
		operation.End:   func(context.Context, operation.Ending) error { return nil },
		plan.Claim:      func(context.Context, activities.Ref) error { return nil },
		plan.Survey: func(_ context.Context, _ activities.Ref, scope operation.Scope) (operation.Work, error) {
			return operation.Work{Steps: plan.ForSurvey(cluster, scope.Without)}, nil
		},
		plan.Observe: s.observe,
		plan.Decide:  s.decide,
	} {
		s.env.RegisterActivityWithOptions(fn, activity.RegisterOptions{Name: string(name)})
	}
	return s
}

func (s *site) observe(_ context.Context, ref activities.Ref) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ref.Host == s.down {
		return activities.Failure(fault.New(fault.NeedsPerson, "down"))
	}
	return nil
}

func (s *site) decide(_ context.Context, _ activities.Ref, scope operation.Scope) (operation.Work, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plans = append(s.plans, fmt.Sprint(scope.Without))
	if s.foreign != "" && !slices.Contains(scope.Without, s.foreign) {
		return operation.Work{}, activities.Failure(fault.New(fault.Invalid, "foreign"))
	}
	return operation.Work{Steps: []plan.Step{plan.OnHost("plane", plan.Claim)}}, nil
}

func TestApplyRounds(t *testing.T) {
	for _, c := range []struct {
		name, down, foreign, signal string
		exclude, plans              []string
		fails                       fault.Kind
	}{
		{name: "all hosts answer", plans: []string{"[]"}},
		{name: "a control plane is awaited", down: "plane", signal: Retry, plans: []string{"[]"}},
		{name: "a worker node gets a later round", down: "w1", signal: Retry, exclude: []string{"w2"}, plans: []string{"[w2 w1]", "[w2]"}},
		{name: "a skipped worker node gets none", down: "w1", signal: Skip, plans: []string{"[w1]"}},
		{name: "a refusal before any change is invalid input", foreign: "w1", plans: []string{"[]"}, fails: fault.Invalid},
		{name: "a refusal after changes is not", down: "w1", foreign: "w1", signal: Retry, plans: []string{"[w1]", "[]"}, fails: fault.NeedsPerson},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(c.down)
			s.foreign = c.foreign
			s.env.RegisterDelayedCallback(func() {
				s.mu.Lock()
				s.down = ""
				s.mu.Unlock()
				s.env.SignalWorkflow(c.signal, nil)
			}, time.Hour)
			s.env.ExecuteWorkflow(Apply, ApplyInput{Cluster: "prod", Exclude: c.exclude})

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
