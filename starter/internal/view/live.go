package view

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

// live redraws a table of hosts in place. It never takes the keyboard, so Ctrl-C and Ctrl-Z work as usual.
type live struct {
	out   *os.File
	drawn int
}

func newLive(out *os.File) *live { return &live{out: out} }

func (l *live) Show(op *progress.Operation) {
	width, height, err := term.GetSize(int(l.out.Fd()))
	if err != nil || width == 0 {
		width, height = 80, 24
	}
	picture := draw(op, width, height)
	if l.drawn > 0 {
		picture[0] = "\r" + ansi.CursorUp(l.drawn) + picture[0]
	}
	l.drawn = len(picture)
	_, _ = lipgloss.Fprint(l.out, strings.Join(picture, ansi.EraseLineRight+"\n")+ansi.EraseLineRight+"\n"+ansi.EraseScreenBelow)
}

func (l *live) Close() {
	if l.drawn > 0 {
		fmt.Fprintln(l.out)
	}
}

var styles = map[progress.State]lipgloss.Style{
	progress.Waiting:   lipgloss.NewStyle().Faint(true),
	progress.Succeeded: lipgloss.NewStyle().Foreground(lipgloss.Green),
	progress.Parked:    lipgloss.NewStyle().Foreground(lipgloss.Yellow),
	progress.Failed:    lipgloss.NewStyle().Foreground(lipgloss.Red),
}

// urgency orders states by how much a person wants to see them.
var urgency = []progress.State{
	progress.Failed, progress.Parked, progress.Running, progress.Aborted, progress.Waiting, progress.Skipped, progress.Succeeded,
}

func moreUrgent(a, b progress.State) int {
	return cmp.Compare(slices.Index(urgency, a), slices.Index(urgency, b))
}

// draw returns lines that fit the terminal. If the hosts do not, those that matter most are shown.
func draw(op *progress.Operation, width, height int) []string {
	hosts := byHost(op)
	room := max(1, height-4)
	hidden := max(0, len(hosts)-room)
	if hidden > 0 {
		slices.SortStableFunc(hosts, func(a, b *host) int { return moreUrgent(a.current.State, b.current.State) })
		hosts = hosts[:room]
	}
	rows := [][]string{{"HOST", "STEPS", "TIME", "STATE", "STEP"}}
	for _, h := range hosts {
		rows = append(rows, h.row())
	}
	picture := []string{fmt.Sprintf("%s: %s, %s", op.Kind, op.State, Elapsed(op.Started, op.Ended))}
	picture = slices.AppendSeq(picture, strings.SplitSeq(strings.TrimSuffix(Table(rows), "\n"), "\n"))
	if hidden > 0 {
		picture = append(picture, fmt.Sprintf("and %d more", hidden))
	}
	for i := range picture {
		picture[i] = ansi.Truncate(Text(picture[i]), width-1, "…")
		if row := i - 2; row >= 0 && row < len(hosts) {
			picture[i] = styles[hosts[row].current.State].Render(picture[i])
		}
	}
	return picture
}

// host sums up the steps on one host, or on the cluster.
type host struct {
	name           string
	done, total    int
	started, ended time.Time
	current        progress.Step
}

func byHost(op *progress.Operation) []*host {
	var hosts []*host
	index := map[string]*host{}
	for _, step := range op.Steps {
		h := index[step.Host]
		if h == nil {
			h = &host{name: cmp.Or(step.Host, "(cluster)"), started: step.Started, current: step}
			index[step.Host], hosts = h, append(hosts, h)
		}
		if h.total++; step.State == progress.Succeeded {
			h.done++
		}
		if step.Ended.After(h.ended) {
			h.ended = step.Ended
		}
		// Of steps that run at once, one with a transfer has the most to show.
		if order := moreUrgent(step.State, h.current.State); order < 0 || (order == 0 && step.Beat.Total > h.current.Beat.Total) {
			h.current = step
		}
	}
	return hosts
}

func (h *host) row() []string {
	step := h.current
	elapsed, doing := "", step.Summary
	switch step.State {
	case progress.Running:
		elapsed, doing = Elapsed(step.Started, step.Ended), Doing(step)
		if step.Message != "" && step.Beat.Doing == "" {
			doing += ": " + oneLine(step.Message)
		}
	case progress.Parked, progress.Failed:
		elapsed, doing = Elapsed(step.Started, step.Ended), step.Summary+": "+oneLine(step.Message)
	case progress.Succeeded:
		elapsed, doing = Elapsed(h.started, h.ended), ""
	}
	return []string{h.name, fmt.Sprintf("%d/%d", h.done, h.total), elapsed, string(step.State), doing}
}
