package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Fault is one mistake in a cluster file. Line and Column count from 1, and are 0 when unknown.
type Fault struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Path names the setting, as in hosts[2].ssh.port. It is empty for the file as a whole.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// Faults is every mistake in a cluster file, in the file's order.
type Faults []Fault

// Error prints one fault on each line, as file:line:column: path: message.
func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		where := f.File
		for _, n := range []int{f.Line, f.Column} {
			if n > 0 {
				where += ":" + strconv.Itoa(n)
			}
		}
		parts := slices.DeleteFunc([]string{where, f.Path, f.Message}, func(s string) bool { return s == "" })
		lines[i] = printable(strings.Join(parts, ": "))
	}
	return strings.Join(lines, "\n")
}

// position is a line and a column, counted from 1.
type position struct{ line, column int }

// report collects the faults of one file.
type report struct {
	file   string
	text   string
	faults Faults
	seen   map[Fault]bool
}

func (r *report) add(pos position, path, format string, args ...any) {
	f := Fault{File: r.file, Line: pos.line, Column: pos.column, Message: printable(fmt.Sprintf(format, args...))}
	// A mistake under an anchor is met again at every alias, by another path.
	if pos.line > 0 {
		if r.seen[f] {
			return
		}
		if r.seen == nil {
			r.seen = map[Fault]bool{}
		}
		r.seen[f] = true
	}
	f.Path = path
	r.faults = append(r.faults, f)
}

// err returns the faults in the file's order, or nil.
func (r *report) err() error {
	if len(r.faults) == 0 {
		return nil
	}
	slices.SortStableFunc(r.faults, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return r.faults
}

// quote shows a user's text in a message, cut short if it is long.
func quote(s string) string {
	const longest = 200
	if len(s) > longest {
		s = strings.ToValidUTF8(s[:longest], "") + "..."
	}
	return strconv.Quote(s)
}

// printable escapes whatever a terminal would act on or hide.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// either lists choices as "a, b or c".
func either[S ~string](choices []S) string {
	var b strings.Builder
	for i, choice := range choices {
		switch {
		case i == 0:
		case i == len(choices)-1:
			b.WriteString(" or ")
		default:
			b.WriteString(", ")
		}
		b.WriteString(string(choice))
	}
	return b.String()
}
