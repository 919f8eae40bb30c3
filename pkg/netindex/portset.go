package netindex

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// PortRange includes both of its ends. As text and in JSON it is "8000-8100", or "80" for one port.
type PortRange struct{ First, Last int }

var allPorts = PortRange{1, 65535}

// ParsePortRange reads a range such as "20000-29999", or a single port.
func ParsePortRange(text string) (PortRange, error) {
	from, to, ok := strings.Cut(text, "-")
	if !ok {
		to = from
	}
	first, errFirst := parsePort(from)
	last, errLast := parsePort(to)
	r := PortRange{first, last}
	return r, cmp.Or(errFirst, errLast, r.validate())
}

func parsePort(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil || n == 0 {
		return 0, errNotAPort(text)
	}
	return int(n), nil
}

func errNotAPort(text string) error {
	return invalid("%q is not a port", text).Fix("Use a number from 1 to 65535.")
}

func (r PortRange) String() string {
	if r.First == r.Last {
		return strconv.Itoa(r.First)
	}
	return fmt.Sprintf("%d-%d", r.First, r.Last)
}

// MarshalText implements encoding.TextMarshaler.
func (r PortRange) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *PortRange) UnmarshalText(text []byte) (err error) {
	*r, err = ParsePortRange(string(text))
	return err
}

func (r PortRange) contains(n int) bool { return r.First <= n && n <= r.Last }

func (r PortRange) validate() error {
	if !allPorts.contains(r.First) || !allPorts.contains(r.Last) || r.First > r.Last {
		return invalid("%s is not a range of ports", r).Fix("Use numbers from 1 to 65535, the lower one first.")
	}
	return nil
}

// PortSet is ranges of ports, in any order. As text and in JSON it is "22,80,8000-8100".
type PortSet []PortRange

// ParsePortSet reads a list such as "22,80,8000-8100". Empty text is the empty set.
func ParsePortSet(text string) (PortSet, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var set PortSet
	for item := range strings.SplitSeq(text, ",") {
		r, err := ParsePortRange(item)
		if err != nil {
			return nil, err
		}
		set = append(set, r)
	}
	return set, nil
}

func (s PortSet) String() string {
	items := make([]string, len(s))
	for i, r := range s {
		items[i] = r.String()
	}
	return strings.Join(items, ",")
}

// MarshalText implements encoding.TextMarshaler.
func (s PortSet) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *PortSet) UnmarshalText(text []byte) (err error) {
	*s, err = ParsePortSet(string(text))
	return err
}

func (s PortSet) validate() error {
	for _, r := range s {
		if err := r.validate(); err != nil {
			return err
		}
	}
	return nil
}

// merged returns the set as ranges that are in order and apart, which skip and contains rely on.
func (s PortSet) merged() PortSet {
	sorted := slices.Clone(s)
	slices.SortFunc(sorted, func(a, b PortRange) int { return cmp.Compare(a.First, b.First) })
	merged := sorted[:0]
	for _, r := range sorted {
		if last := len(merged) - 1; last >= 0 && r.First <= merged[last].Last+1 {
			merged[last].Last = max(merged[last].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// skip returns the lowest number from n on that is not in the set.
func (s PortSet) skip(n int) int {
	i, _ := slices.BinarySearchFunc(s, n, func(r PortRange, n int) int { return cmp.Compare(r.Last, n) })
	if i < len(s) && s[i].contains(n) {
		return s[i].Last + 1
	}
	return n
}

func (s PortSet) contains(n int) bool { return s.skip(n) != n }
