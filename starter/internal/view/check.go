package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/slipway-k8s/slipway/internal/portcheck"
	"github.com/slipway-k8s/slipway/internal/preflight"
)

// HostCheck returns the report of a host check.
func HostCheck(r *preflight.Report) string {
	rows := [][]string{{"HOST", "SYSTEM", "ARCH", "KERNEL", "CGROUP", "CPUS", "MEMORY", "FREE DISK"}}
	for _, h := range r.Hosts {
		rows = append(rows, []string{
			h.Host, h.OS, h.Arch, h.Kernel, fmt.Sprint("v", h.Cgroup), fmt.Sprint(h.CPU), humanize.IBytes(uint64(h.Memory)), humanize.IBytes(uint64(h.Disk)),
		})
	}
	verdict := "The hosts have passed."
	if !r.Passed {
		verdict = "The hosts have not passed."
	}
	return Paragraphs(Table(rows), each(r.Faults), each(r.Notes), verdict)
}

// PortCheck returns the report of a port check.
func PortCheck(r *portcheck.Report) string {
	verdict := fmt.Sprintf("%d of %d paths are open.", len(r.Paths)-len(r.Failures), len(r.Paths))
	return Paragraphs(grid(r), each(r.Causes), each(r.Notes), verdict)
}

// grid has a row for each source and a column for each target. Of a large cluster it shows only hosts with failures.
func grid(r *portcheck.Report) string {
	const most = 12
	ends := func(paths []portcheck.Outcome) (sources, targets []string) {
		for _, p := range paths {
			sources, targets = appendNew(sources, p.From, most+1), appendNew(targets, p.To, most+1)
		}
		// The operator and an external etcd are not among the hosts, and come last.
		place := func(name string) uint { return uint(slices.Index(r.Hosts, name)) }
		inOrder := func(a, b string) int { return cmp.Compare(place(a), place(b)) }
		slices.SortStableFunc(sources, inOrder)
		slices.SortStableFunc(targets, inOrder)
		return sources, targets
	}
	sources, targets := ends(r.Paths)
	footnote := ""
	if len(sources) > most || len(targets) > most {
		sources, targets = ends(r.Failures)
		footnote = "Only the first hosts with failures are shown. With -o json, .paths has every path."
	}
	if len(sources) == 0 {
		return ""
	}

	cells := map[[2]string][]string{}
	for _, p := range r.Paths {
		cell := [2]string{p.From, p.To}
		if cells[cell] == nil {
			cells[cell] = []string{}
		}
		if p.Result != portcheck.Open {
			cells[cell] = appendNew(cells[cell], fmt.Sprint(p.Port, " ", p.Result), most)
		}
	}
	rows := [][]string{append([]string{`FROM \ TO`}, targets...)}
	for _, from := range sources {
		row := []string{from}
		for _, to := range targets {
			switch failures, needed := cells[[2]string{from, to}]; {
			case !needed:
				row = append(row, "-")
			case len(failures) == 0:
				row = append(row, "open")
			case len(failures) == 1:
				row = append(row, failures[0])
			default:
				row = append(row, fmt.Sprintf("%s +%d", failures[0], len(failures)-1))
			}
		}
		rows = append(rows, row)
	}
	return Table(rows) + footnote
}

func appendNew(list []string, item string, limit int) []string {
	if len(list) >= limit || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func each[T any](items []T) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintln(&text, item)
	}
	return text.String()
}

// Paragraphs joins those of the texts that are not empty, with blank lines between.
func Paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimRight(text, "\n"); text != "" {
			kept = append(kept, text+"\n")
		}
	}
	return strings.Join(kept, "\n")
}
