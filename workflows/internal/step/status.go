package step

import (
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

func (r *Runner) snapshot() progress.Operation {
	status := r.status
	status.Epoch, status.State = r.ref.Epoch, r.state()
	for _, t := range r.tasks {
		step := progress.Step{
			ID: t.ID, Host: t.Host, Summary: t.Summary(), Optional: t.Optional, State: t.state, Started: t.started, Ended: t.ended,
			Retrying: t.retrying() && !r.paused, Activity: t.activity,
		}
		if t.err != nil && t.state != progress.Running {
			step.Message = t.err.Error()
		}
		status.Steps = append(status.Steps, step)
	}
	return status
}

func (r *Runner) state() progress.State {
	moving := func(t *task) bool { return t.state == progress.Running || (t.open() && t.order != "") }
	switch {
	case r.status.State.Ended():
		return r.status.State
	case r.stop != nil || slices.ContainsFunc(r.tasks, moving):
		return progress.Running
	case r.paused:
		return progress.Paused
	case slices.ContainsFunc(r.tasks, (*task).open):
		return progress.Parked
	default:
		return progress.Running
	}
}

// halfDone is the message of an aborted operation.
func (r *Runner) halfDone() string {
	var ids []string
	for _, t := range r.in(progress.Aborted) {
		ids = append(ids, t.ID)
	}
	if len(ids) == 0 {
		return "No step was left half-done."
	}
	return "Left half-done: " + strings.Join(ids, ", ") + "."
}

// publish shows in the Web UI what needs a person.
func (r *Runner) publish() {
	const maxParked = 6 // The details hold 20,000 bytes.
	// Indented, a host's output stays text in Markdown.
	verbatim := func(text string) string { return "    " + strings.NewReplacer("\r", "", "\n", "\n    ").Replace(text) }
	done := len(r.in(progress.Succeeded)) + len(r.in(progress.Skipped))
	page := []string{fmt.Sprintf("**%s**: %d of %d steps are done.", r.state(), done, len(r.tasks))}
	if parked := r.in(progress.Parked); len(parked) > 0 {
		page = append(page, fmt.Sprintf("%d parked. Send the signal `retry`, `skip` or `abort`, bare or with a step's ID in quotes.", len(parked)))
		for _, t := range parked[:min(len(parked), maxParked)] {
			page = append(page, verbatim(t.ID+"\n"+t.err.Error()))
		}
	}
	if notes := r.status.Notes; len(notes) > 0 {
		page = append(page, "Notes:", verbatim(strings.Join(notes[max(0, len(notes)-5):], "\n")))
	}
	workflow.SetCurrentDetails(r.ctx, strings.Join(page, "\n\n"))
}
