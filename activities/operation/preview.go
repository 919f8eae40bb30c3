package operation

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/activities/check"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Foresee is the activity that stores a Preview as its check's report. It takes a check.Subject.
const Foresee plan.Action = "foresee"

// Preview is what an apply would do now.
type Preview struct {
	Cluster string `json:"cluster"`
	// New reports that the cluster is not on record, so that there are no settings to compare.
	New     bool          `json:"new"`
	Changes []spec.Change `json:"changes"`
	Steps   []PreviewStep `json:"steps"`
	Notes   []string      `json:"notes"`
	// Silent has the error of each host that did not answer, and that the steps leave out.
	Silent map[string]string `json:"silent,omitempty"`
}

// PreviewStep is a step with its summary.
type PreviewStep struct {
	plan.Step
	Summary string `json:"summary"`
}

func foresee(ctx context.Context, c *activities.Call, subject check.Subject) (none struct{}, err error) {
	in, err := c.PlanInput(ctx, subject.Answered())
	if err != nil {
		return none, err
	}
	if in.Spec, err = alloc.Preview(ctx, c, in); err != nil {
		return none, err
	}
	preview := Preview{Cluster: c.Cluster, New: in.Record.Spec == nil, Changes: []spec.Change{}, Steps: []PreviewStep{}, Silent: subject.Failed}
	made, err := makePlan(ctx, c, in)
	if err != nil && len(subject.Failed) > 0 {
		// The refusal may be for want of those hosts, and then the file is not at fault.
		return none, fault.New(fault.NeedsPerson, "%s\n%w", strings.Join(slices.Sorted(maps.Values(subject.Failed)), "\n"), err)
	} else if err != nil {
		return none, err
	}
	if !preview.New {
		preview.Changes = append(preview.Changes, spec.Diff(in.Record.Spec, in.Spec)...)
	}
	for _, step := range made.Steps {
		preview.Steps = append(preview.Steps, PreviewStep{Step: step, Summary: step.Summary()})
	}
	preview.Notes = append([]string{}, made.Notes...)
	if made.Again {
		preview.Notes = append(preview.Notes, "After the removal, the other nodes' routes and lists of API servers are brought up to date.")
	}
	return none, c.Store.PutFinding(ctx, c.Scope(), check.ReportFinding, preview)
}
