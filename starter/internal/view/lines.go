package view

import (
	"fmt"
	"io"
	"time"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

// lines prints a line for each change, for logs and pipes.
type lines struct {
	out   io.Writer
	steps map[string]progress.Step
	notes map[string]bool
}

func newLines(out io.Writer) *lines {
	return &lines{out: out, steps: map[string]progress.Step{}, notes: map[string]bool{}}
}

func (l *lines) Show(op *progress.Operation) {
	for _, note := range op.Notes {
		if !l.notes[note] {
			l.notes[note] = true
			l.printf("%s", note)
		}
	}
	for _, step := range op.Steps {
		was := l.steps[step.ID]
		l.steps[step.ID] = step
		changed := step.State != was.State || !step.Started.Equal(was.Started)
		switch {
		case step.State == progress.Running && step.Message != "" && step.Message != was.Message:
			l.printf("%s: retrying: %s", step.ID, oneLine(step.Message))
		case !changed || step.State == progress.Waiting:
		case step.State == progress.Running:
			l.printf("%s: %s", step.ID, step.Summary)
		case step.State == progress.Succeeded:
			l.printf("%s: done in %s", step.ID, Elapsed(step.Started, step.Ended))
		case step.State == progress.Parked:
			l.printf("%s: parked: %s", step.ID, oneLine(step.Message))
		default:
			l.printf("%s: %s", step.ID, step.State)
		}
	}
}

func (l *lines) Close() {}

func (l *lines) printf(format string, args ...any) {
	fmt.Fprintln(l.out, time.Now().Format(time.TimeOnly), Text(fmt.Sprintf(format, args...)))
}
