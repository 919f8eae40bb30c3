package portcheck

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Cause is a likely reason for some of a report's failures.
type Cause struct {
	// Check is the name by which it can be waived.
	Check  spec.Check `json:"check"`
	Text   string     `json:"text"`
	Remedy string     `json:"remedy,omitempty"`
	// Uncertain marks paths that could not be tested, and so may well be open.
	Uncertain bool `json:"uncertain,omitempty"`
	Waived    bool `json:"waived,omitempty"`
}

func (c Cause) String() string {
	text := c.Text
	if c.Waived {
		text += " (waived)"
	}
	if c.Remedy != "" {
		text += "\n" + c.Remedy
	}
	return strings.ReplaceAll(text, "\n", "\n    ")
}

func causes(report *Report, c *spec.Cluster) []Cause {
	list := []Cause{}
	var probed []Outcome
	for _, group := range groupBy(report.Paths, func(o Outcome) string {
		switch {
		case o.Result == Held:
			return fmt.Sprint(Held, o.To, o.Port)
		case o.Result == Untested:
			return fmt.Sprint(Untested, o.Detail)
		case o.From == Operator && o.Result != Open:
			return fmt.Sprint(Operator, o.To)
		default:
			return ""
		}
	}) {
		switch o := group[0]; {
		case o.Result == Held:
			list = append(list, Cause{
				Check: spec.CheckPortsInUse, Text: fmt.Sprintf("on %s, %s is held by %s", o.To, o.Port, o.Detail),
				Remedy: fmt.Sprintf("Stop it, or move it to another port: this one is for %s.", o.Purpose),
			})
		case o.Result == Untested:
			list = append(list, Cause{Check: spec.CheckPaths, Uncertain: true, Text: english.Plural(len(group), "path", "") + " could not be tested", Remedy: o.Detail})
		case o.From == Operator && o.Result != Open:
			list = append(list, Cause{
				Check: spec.CheckOperatorAPI, Text: fmt.Sprintf("this machine cannot reach the API on %s, at %s on %s (%s)", o.To, o.Address, o.Port, describe(group)),
				Remedy: fmt.Sprintf("Allow %s to it from this machine. Only kubectl needs that, so if you use a tunnel, waive %s.", o.Port, spec.CheckOperatorAPI),
			})
		default:
			probed = slices.DeleteFunc(group, func(o Outcome) bool { return o.From == Operator })
		}
	}
	list = slices.Concat(blocked(probed), list, narrow(report.MTU))
	for i := range list {
		list[i].Waived = c.Waives(list[i].Check) || c.Waives(spec.CheckPaths)
	}
	return append([]Cause{}, list...)
}

// patterns are the ways in which firewalls go wrong, the likeliest first. Each puts a path into a sentence,
// which holds if all the paths that it describes have failed.
var patterns = []struct {
	least    int
	sentence func(Outcome) string
}{
	{1, func(o Outcome) string { return fmt.Sprintf("nothing reaches %s on %s", o.To, o.Port) }},
	{2, func(o Outcome) string { return fmt.Sprintf("%s reaches nothing on %s", o.From, o.Port) }},
	{2, func(o Outcome) string { return fmt.Sprintf("%s cannot reach %s on any port", o.From, o.To) }},
	{2, func(o Outcome) string { return fmt.Sprintf("nothing reaches %s on any port", o.To) }},
	{2, func(o Outcome) string { return fmt.Sprintf("%s reaches nothing on any port", o.From) }},
	{2, func(o Outcome) string { return fmt.Sprintf("no host reaches another on %s", o.Port) }},
	{1, func(o Outcome) string { return fmt.Sprintf("%s cannot reach %s on %s", o.From, o.To, o.Port) }},
	{1, func(o Outcome) string {
		return fmt.Sprintf("%s cannot reach %s at %s on %s", o.From, o.To, o.Address, o.Port)
	}},
}

// blocked explains the failures with few sentences: it takes those that cover the most first.
func blocked(probed []Outcome) (list []Cause) {
	type candidate struct {
		sentence string
		paths    []Outcome
	}
	var candidates []candidate
	for _, pattern := range patterns {
		for _, group := range groupBy(probed, pattern.sentence) {
			if len(group) >= pattern.least && !slices.ContainsFunc(group, func(o Outcome) bool { return o.Result == Open }) {
				candidates = append(candidates, candidate{pattern.sentence(group[0]), group})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(len(b.paths), len(a.paths)) })

	explained := map[Path]bool{}
	for _, c := range candidates {
		fresh := slices.DeleteFunc(c.paths, func(o Outcome) bool { return explained[o.Path] })
		for _, o := range fresh {
			explained[o.Path] = true
		}
		if len(fresh) > 0 {
			list = append(list, Cause{Check: spec.CheckPaths, Text: fmt.Sprintf("%s (%s)", c.sentence, describe(fresh)), Remedy: remedy(fresh)})
		}
	}
	return list
}

func describe(failures []Outcome) string {
	words := map[Result]string{Refused: "refused", TimedOut: "timed out", NoRoute: "no route"}
	return names(failures, func(o Outcome) string { return cmp.Or(o.Detail, words[o.Result]) })
}

// remedy gives the rules that would open the paths.
func remedy(failures []Outcome) string {
	var lines []string
	for _, group := range groupBy(failures, func(o Outcome) string { return fmt.Sprint(o.Port, o.Source.Is4()) }) {
		o, family := group[0], "ip"
		if o.Source.Is6() {
			family = "ip6"
		}
		sources := sourcesOf(group)
		lines = append(lines, fmt.Sprintf("Allow %s (%s) to %s from %s, on the hosts and in the network between them. In nftables:\n  %s saddr { %s } %s dport %d accept",
			o.Port, o.Purpose, names(group, func(o Outcome) string { return o.To }), names(group, func(o Outcome) string { return o.From }),
			family, sources, o.Protocol, o.Number))
		if o.Result == NoRoute {
			lines = append(lines, fmt.Sprintf("In firewalld:\n  firewall-cmd --permanent --add-port=%s && firewall-cmd --reload", o.Port))
		}
	}
	return strings.Join(lines, "\n")
}

// sourcesOf lists the senders' addresses, or if they are many gives the smallest range that has them all.
func sourcesOf(failures []Outcome) string {
	address := func(o Outcome) string { return o.Source.String() }
	if len(groupBy(failures, address)) <= maxNames {
		return names(failures, address)
	}
	covering := netip.PrefixFrom(failures[0].Source, failures[0].Source.BitLen())
	for _, o := range failures {
		for !covering.Contains(o.Source) {
			covering = netip.PrefixFrom(covering.Addr(), covering.Bits()-1).Masked()
		}
	}
	return covering.String()
}

func narrow(paths []Narrow) (list []Cause) {
	for _, group := range groupBy(paths, func(n Narrow) string { return fmt.Sprint(n.Needs, n.Carries) }) {
		n := group[0]
		carries := fmt.Sprintf("%d bytes were seen to pass", n.Carries)
		if n.Carries == 0 {
			carries = "only small packets pass"
		}
		list = append(list, Cause{
			Check: spec.CheckMTU,
			Text: fmt.Sprintf("the path MTU is too small from %s: the pod network needs %d, and %s",
				names(group, func(n Narrow) string { return n.From + " to " + n.To }), n.Needs, carries),
			Remedy: "Raise the MTU along the way, or lower that of the hosts' devices to what the path carries.",
		})
	}
	return list
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, known := index[k]
		if !known {
			i, groups = len(groups), append(groups, nil)
			index[k] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

const maxNames = 6

// names lists the distinct keys of items, or the first few.
func names[T any](items []T, key func(T) string) string {
	var list []string
	groups := groupBy(items, key)
	for _, group := range groups[:min(len(groups), maxNames)] {
		list = append(list, key(group[0]))
	}
	if more := len(groups) - maxNames; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), more)
	}
	return strings.Join(list, ", ")
}
