package spec

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits are far beyond any real file, and low enough that a refusal takes under a second.
const (
	maxFileSize   = 10 << 20 // bytes, both on disk and with aliases expanded
	maxSeparators = 250_000
	maxValues     = 500_000 // keys and values, with aliases expanded
	maxDepth      = 64
	maxItems      = 5_000 // in one list or mapping, such as hosts
	maxTOMLSize   = 256 << 10
	maxSecretSize = 64 << 10 // a key file or a secret file
	maxPathLength = 4096
)

// separators bounds the YAML parser's work before it starts, which it has no setting for: every entry
// of a list or a mapping comes with one of these.
func separators(text string) int {
	n := 0
	for _, s := range []string{",", "[", "{", ": ", ":\t", ":\n", "- ", "-\t", "-\n", "? ", "?\t", "?\n"} {
		n += strings.Count(text, s)
	}
	return n
}

// expansion measures a document as if every alias were written out.
type expansion struct {
	report        *report
	values, bytes int
}

// fits reports whether n stays within the limits. Everything after it may recurse without care.
func (e *expansion) fits(n *yaml.Node, depth int) bool {
	pos := positionOf(n)
	n = resolve(n)
	e.values++
	e.bytes += len(n.Value)
	switch {
	case depth > maxDepth:
		e.report.add(pos, "", "values are nested more than %d deep, or an alias refers to itself; flatten them", maxDepth)
		return false
	case e.values > maxValues || e.bytes > maxFileSize:
		e.report.add(position{}, "", "the file expands to more than %d values or %d MB; use fewer aliases",
			maxValues, maxFileSize>>20)
		return false
	}
	for _, child := range n.Content {
		if !e.fits(child, depth+1) {
			return false
		}
	}
	return true
}
