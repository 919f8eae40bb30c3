// Package workflows holds Slipway's operations, one in each file: their order, fan-out and policy.
package workflows

import (
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/workflows/internal/step"
)

// TaskQueue is the queue that workers poll.
const TaskQueue = "slipway"

// The workflow types. Those that change a cluster are also the kinds of operation.
const (
	ApplyName      = "apply"
	ResetName      = "reset"
	CheckHostsName = string(plan.CheckHosts)
	CheckPortsName = string(plan.CheckPorts)
	PlanName       = "plan"
	ReserveName    = "reserve"
)

// StatusQuery is the query that every operation answers with its progress.Operation.
const StatusQuery = step.StatusQuery

// The signals by which people steer an operation. Each takes an Order, a step's ID, or nothing.
const (
	Pause  = step.Pause
	Resume = step.Resume
	Retry  = step.Retry
	Skip   = step.Skip
	Abort  = step.Abort
)

// Order is a signal's argument.
type Order = step.Order

// Select returns the IDs of the steps that Retry or Skip would act on, or why there are none.
func Select(op *progress.Operation, signal, id string) (ids []string, why string) {
	return step.Select(op, signal, id)
}

// ID is the workflow ID of whatever changes a cluster, so that Temporal allows one writer at a time.
func ID(cluster string) string { return "cluster/" + cluster }

// Register registers every workflow.
func Register(r worker.WorkflowRegistry) {
	r.RegisterWorkflowWithOptions(Apply, workflow.RegisterOptions{Name: ApplyName})
	r.RegisterWorkflowWithOptions(Reset, workflow.RegisterOptions{Name: ResetName})
	r.RegisterWorkflowWithOptions(CheckHosts, workflow.RegisterOptions{Name: CheckHostsName})
	r.RegisterWorkflowWithOptions(CheckPorts, workflow.RegisterOptions{Name: CheckPortsName})
	r.RegisterWorkflowWithOptions(Plan, workflow.RegisterOptions{Name: PlanName})
	r.RegisterWorkflowWithOptions(Reserve, workflow.RegisterOptions{Name: ReserveName})
}
