package view

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func step(host, action string, state progress.State) progress.Step {
	return progress.Step{ID: host + "/" + action, Host: host, Summary: action, State: state, Started: start, Ended: start.Add(12 * time.Second)}
}

func TestDrawFitsTheTerminalAndKeepsWhatMatters(t *testing.T) {
	op := &progress.Operation{Kind: "apply", State: progress.Running, Started: start, Ended: start.Add(time.Minute)}
	for i := range 5 {
		op.Steps = append(op.Steps, step(fmt.Sprint("n", i), "facts", progress.Succeeded))
	}
	upload, parked := step("n3", "programs", progress.Running), step("n4", "join", progress.Parked)
	upload.Beat = progress.Beat{Doing: "upload kubelet", Done: 20 << 20, Total: 80 << 20}
	parked.Message = "no \x1b[2Jroute\nand a long tale that no terminal has room for"
	op.Steps = append(op.Steps, step("n3", "system", progress.Running), upload, parked)

	want := `apply: running, 1m0s
HOST  STEPS  TIME  STATE      STEP
n4    1/2    12s   parked     join: no �[2Jroute | and a long tale tha…
n3    1/3    12s   running    programs: upload kubelet, 25% of 80 MiB
n0    1/1    12s   succeeded
and 2 more`
	got := regexp.MustCompile(`(?m) +$`).ReplaceAllString(ansi.Strip(strings.Join(draw(op, 72, 7), "\n")), "")
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLinesPrintEachChangeOnce(t *testing.T) {
	var out strings.Builder
	display := newLines(&out)
	failing := step("n1", "join", progress.Running)
	failing.Message = "refused"
	for _, s := range []progress.Step{
		step("n1", "join", progress.Waiting), step("n1", "join", progress.Running), failing, failing,
		step("n1", "join", progress.Succeeded), step("n1", "join", progress.Succeeded),
	} {
		display.Show(&progress.Operation{Steps: []progress.Step{s}, Notes: []string{"n2 is excluded"}})
	}
	want := "n2 is excluded\nn1/join: join\nn1/join: retrying: refused\nn1/join: done in 12s\n"
	if got := regexp.MustCompile(`(?m)^\S+ `).ReplaceAllString(out.String(), ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
