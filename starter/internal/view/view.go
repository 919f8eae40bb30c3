// Package view turns operations and reports into text for people.
package view

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/slipway-k8s/slipway/pkg/progress"
)

// Display shows an operation as it moves.
type Display interface {
	Show(*progress.Operation)
	// Close leaves the last picture standing.
	Close()
}

// New returns a live table if out is a terminal, and otherwise plain lines.
func New(out *os.File) Display {
	if term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
		return newLive(out)
	}
	return newLines(out)
}

// Text keeps what a host has printed from steering the terminal.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, s)
}

// Indent indents every line.
func Indent(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

// Table aligns rows in columns.
func Table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	return text.String()
}

// Facts aligns pairs of a label and a value, and leaves out those with no value.
func Facts(pairs ...string) string {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, pairs[i:i+2])
		}
	}
	return Table(rows)
}

// List joins values with commas, and has a dash for none.
func List[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return cmp.Or(strings.Join(words, ","), "-")
}

// Elapsed returns the time from start to end, or to now if end is zero.
func Elapsed(start, end time.Time) string {
	if end.IsZero() {
		end = time.Now()
	}
	elapsed := max(0, end.Sub(start))
	if elapsed < 10*time.Second {
		return fmt.Sprintf("%.1fs", elapsed.Seconds())
	}
	return elapsed.Round(time.Second).String()
}

// Doing says what an open step is busy with.
func Doing(step progress.Step) string {
	text, beat := step.Summary, step.Beat
	if step.Attempt > 1 {
		text += fmt.Sprintf(" (attempt %d)", step.Attempt)
	}
	switch {
	case beat.Total > 0:
		return fmt.Sprintf("%s: %s, %d%% of %s", text, beat.Doing, beat.Done*100/beat.Total, humanize.IBytes(uint64(beat.Total)))
	case beat.Done > 0:
		return fmt.Sprintf("%s: %s, %s", text, beat.Doing, humanize.IBytes(uint64(beat.Done)))
	case beat.Doing != "":
		return text + ": " + oneLine(beat.Doing)
	default:
		return text
	}
}

// oneLine shortens a message for a place that has room for one line. Status and the closing words have it whole.
func oneLine(text string) string {
	return ansi.Truncate(strings.Join(strings.Fields(strings.ReplaceAll(Text(text), "\n", " | ")), " "), 240, "…")
}
