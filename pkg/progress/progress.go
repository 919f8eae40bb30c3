// Package progress describes how far an operation has come. Workflows answer queries with it, and the
// CLI prints it as JSON.
package progress

import (
	"time"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// State is the state of an operation or of one of its steps.
type State string

// The states. Only a step can be Waiting or Skipped, and only an operation Paused.
const (
	Waiting   State = "waiting"
	Running   State = "running"
	Paused    State = "paused"
	Parked    State = "parked"
	Succeeded State = "succeeded"
	Skipped   State = "skipped"
	Failed    State = "failed"
	Aborted   State = "aborted"
)

// Ended reports whether nothing more will happen.
func (s State) Ended() bool {
	return s == Succeeded || s == Skipped || s == Failed || s == Aborted
}

// Operation is one run of a workflow on a cluster. It is Parked once a step is parked and no other can go on.
type Operation struct {
	// Epoch numbers the operations of a store.
	Epoch     int64     `json:"epoch"`
	Kind      string    `json:"kind"`
	Requester string    `json:"requester,omitempty"`
	State     State     `json:"state"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended,omitzero"`
	// Message says why the operation failed or was aborted, and Fault what kind of error it was.
	Message string     `json:"message,omitempty"`
	Fault   fault.Kind `json:"fault,omitempty"`
	// Unchanged reports that the operation found nothing to do.
	Unchanged bool `json:"unchanged,omitempty"`
	// Notes are things that a person should know, such as a host that was left out.
	Notes []string `json:"notes,omitempty"`
	Steps []Step   `json:"steps,omitempty"`
}

// Step is one step of an operation.
type Step struct {
	ID      string    `json:"id"`
	Host    string    `json:"host,omitempty"`
	Summary string    `json:"summary"`
	State   State     `json:"state"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Optional marks a step that may be skipped.
	Optional bool `json:"optional,omitempty"`
	// Message is the last error of a step that is parked or failed.
	Message string `json:"message,omitempty"`
	// Retrying marks a parked step that keeps trying by itself.
	Retrying bool `json:"retrying,omitempty"`
	// Activity is the ID of the step's activity in Temporal.
	Activity string `json:"activity,omitempty"`

	// Attempt and Beat come from the activity while it is open.
	Attempt int  `json:"attempt,omitempty"`
	Beat    Beat `json:"progress,omitzero"`
}

// Beat is what an activity's heartbeat says about its work.
type Beat struct {
	Doing string `json:"doing,omitempty"`
	// Done and Total count the bytes of a transfer. Total is 0 when it is not known.
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
}

// In returns the steps that are in a state.
func (o *Operation) In(state State) []Step {
	var steps []Step
	for _, step := range o.Steps {
		if step.State == state {
			steps = append(steps, step)
		}
	}
	return steps
}
