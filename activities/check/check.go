// Package check holds the activities of the host check and the port check. They change nothing that lasts.
//
// Each stage is one activity on each host, and hands its findings to the next through the store.
package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

// The activities.
const (
	JudgeHosts plan.Action = "judge-hosts"

	PlanPorts  plan.Action = "plan-ports"
	Listen     plan.Action = "listen"
	Probe      plan.Action = "probe"
	Collect    plan.Action = "collect"
	JudgePorts plan.Action = "judge-ports"
)

// ReportFinding is the name of the finding that holds a check's whole report.
const ReportFinding = "report"

// Register registers the package's activities.
func Register(r activities.Registry) {
	r.Step(plan.Measure, measure)
	activities.Question(r, JudgeHosts, judgeHosts)
	activities.Question(r, PlanPorts, planPorts)
	registerStage(r, Listen, listen)
	registerStage(r, Probe, probe)
	registerStage(r, Collect, collect)
	activities.Question(r, JudgePorts, judgePorts)
}

// Subject says which hosts a check is about. All are named by spec.Host.ID.
type Subject struct {
	activities.Scope
	// Only, if not empty, has the hosts whose faults matter.
	Only []string `json:"only,omitempty"`
	// Failed has the error of each host on which a stage has failed.
	Failed map[string]string `json:"failed,omitempty"`
}

// Answered returns the scope of the hosts that have facts.
func (s Subject) Answered() activities.Scope {
	return activities.Scope{Without: slices.AppendSeq(slices.Clone(s.Without), maps.Keys(s.Failed)), Remove: s.Remove}
}

// Verdict is as much of a report as an operation needs, and as a history should hold.
type Verdict struct {
	// Stop has the faults that must hold up every host, and Hosts those that hold up one worker node.
	Stop  string            `json:"stop,omitempty"`
	Hosts map[string]string `json:"hosts,omitempty"`
	// Silent has a step for each new host that did not answer, which succeeds once it does.
	Silent []plan.Step `json:"silent,omitempty"`
	Notes  []string    `json:"notes,omitempty"`
	// Again says that another round would tell more.
	Again bool `json:"again,omitempty"`
}

// brief keeps the first few of many faults.
func brief(faults []string) []string {
	const most = 20
	if len(faults) > most {
		return append(faults[:most], fmt.Sprintf("And %d more: see slipway check.", len(faults)-most))
	}
	return faults
}

// run runs a script on the step's host, and returns the lines that it prints.
func run(ctx context.Context, c *activities.Call, cmd remote.Command) ([]string, error) {
	submission, err := c.Spec(ctx)
	if err != nil {
		return nil, err
	}
	output, err := c.Writer(submission.Targets[c.Host]).Run(ctx, cmd)
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), err
}
