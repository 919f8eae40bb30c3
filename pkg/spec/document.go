package spec

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document returns the file's one mapping, or reports why there is none and returns nil.
func (r *report) document(data []byte) *yaml.Node {
	if len(data) > maxFileSize {
		r.add(position{}, "", "the file is larger than the limit of %d MB; check that it is the cluster file", maxFileSize>>20)
		return nil
	}
	if !r.setText(data) {
		return nil
	}
	if separators(r.text) > maxSeparators {
		r.add(position{}, "", "the file has more than the limit of %d entries; a cluster has at most %d hosts",
			maxSeparators, maxItems)
		return nil
	}
	docs, err := parseYAML(r.text)
	switch {
	case err != nil:
		r.syntaxFault(err)
	case len(docs) == 0:
		r.add(position{}, "", "the file has no settings; it needs name, kubernetes.version and hosts, as `slipway init` shows")
	case len(docs) > 1:
		r.add(positionOf(docs[1]), "", `a second YAML document starts here; remove the "---" above it, or give each cluster its own file`)
	case docs[0].Kind != yaml.MappingNode:
		r.add(positionOf(docs[0]), "", `the file holds %s; it must hold "key: value" settings, as `+"`slipway init` shows", describe(docs[0]))
	case (&expansion{report: r}).fits(docs[0], 0):
		return docs[0]
	}
	return nil
}

// parseYAML returns up to two documents. Empty ones, as a stray "---" makes, do not count.
func parseYAML(text string) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for len(docs) < 2 {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(doc.Content) > 0 && !isNull(doc.Content[0]) {
			docs = append(docs, doc.Content[0])
		}
	}
	return docs, nil
}

var (
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	tabIndent = regexp.MustCompile(`^[ -]*\t`)
)

// syntaxAdvice puts the parser's complaints in a user's terms. The first match counts.
var syntaxAdvice = []struct{ complaint, advice string }{
	// The anchor's name is withheld: it may be a password that starts with a star.
	{"unknown anchor", `a value that starts with "*" is an alias, and no such anchor comes before it; define the anchor, or quote the value`},
	{"mapping values are not allowed", `unexpected ":"; check the indentation and the line above, and quote any value that holds ": "`},
	{"could not find expected ':'", `this is not a "key: value" line; add the colon and a space after it`},
	{"expected key", "this does not line up with the keys above; check the indentation and the quotes"},
	{"expected '-' indicator", `this does not line up with the list above; check the indentation and the "-"`},
	{"expected ',' or '}'", `a "," or a closing "}" is missing`},
	{"expected ',' or ']'", `a "," or a closing "]" is missing`},
	{"unexpected end of stream", "a quote is never closed; close it"},
	{"escape", "a backslash in double quotes starts an escape; use single quotes"},
	{"hexdecimal", "a backslash in double quotes starts an escape; use single quotes"},
	{"cannot start any token", "a value starts with a character that YAML reserves; quote the value"},
}

func (r *report) syntaxFault(err error) {
	match := yamlError.FindStringSubmatch(err.Error())
	hint, _ := strconv.Atoi(match[1])
	line, problem := failingLine(r.text, err, hint), match[2]
	text := r.line(line)
	if tab := tabIndent.FindString(text); tab != "" {
		r.add(position{line, len(tab)}, "", "the line is indented with a tab, which YAML forbids; use spaces")
		return
	}
	if strings.HasPrefix(text, "```") {
		r.add(position{line, 1}, "", "this is a Markdown fence, copied with the text; delete the lines that start with ```")
		return
	}
	for _, a := range syntaxAdvice {
		if strings.Contains(problem, a.complaint) {
			problem = a.advice
			break
		}
	}
	r.add(position{line, len(text) - len(strings.TrimLeft(text, " ")) + 1}, "", "not valid YAML: %s", problem)
}

// failingLine finds the line at which the text starts to fail with err. The parser's own hint is often
// the start of the enclosing block, and it serves only for files too large to parse over again.
func failingLine(text string, err error, hint int) int {
	if len(text) > 128<<10 {
		return max(hint, 1)
	}
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, again := parseYAML(text[:ends[i]])
		return again != nil && again.Error() == err.Error()
	})
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "nothing"
	}
	return "a single value"
}
