package spec

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// entry is one key of a mapping, with the place of its value.
type entry struct {
	key    string
	keyPos position
	at     *place
}

// expect reports whether the value here is of the given kind. Its fault never shows the value.
func (p *place) expect(kind yaml.Kind, want string) bool {
	switch {
	case p.node.Style&yaml.TaggedStyle != 0 && !standardTags[p.node.Tag]:
		p.fault(`YAML tags are not supported; quote a value that starts with "!"`)
	case p.node.Kind != kind:
		p.fault("must be %s, not %s", want, describe(p.node))
	default:
		return true
	}
	return false
}

var standardTags = map[string]bool{
	"!!str": true, "!!int": true, "!!float": true, "!!bool": true, "!!null": true, "!!map": true, "!!seq": true,
}

// text returns a scalar as it was typed, so that 1.30, 010 and on are never numbers or booleans.
func (p *place) text(want string) (string, bool) {
	if !p.expect(yaml.ScalarNode, want) {
		return "", false
	}
	switch s := p.node.Value; {
	case holdsPrivateKey(s):
		p.fault("holds a private key; keep the key in a file of its own, and give that file's path as ssh.keyFile")
	case strings.ContainsRune(s, utf8.RuneError):
		p.fault("holds bytes that are not UTF-8; save the file as UTF-8")
	default:
		return s, true
	}
	return "", false
}

func holdsPrivateKey(s string) bool {
	const opensshMagic = "b3BlbnNzaC1rZXktdjE" // how the base64 of every OpenSSH key starts
	return strings.Contains(s, "PRIVATE KEY-----") || strings.Contains(s, puttyMagic) || strings.Contains(s, opensshMagic)
}

// items returns the places of a list's values.
func (p *place) items() []*place {
	if !p.expect(yaml.SequenceNode, `a list ("- item" lines, or [a, b])`) || p.tooMany(len(p.node.Content)) {
		return nil
	}
	items := make([]*place, len(p.node.Content))
	for i, n := range p.node.Content {
		items[i] = p.index(i).holds(n, n)
	}
	return items
}

// entries returns a mapping's entries, those of merge keys included, and records their places.
func (p *place) entries() []entry {
	if !p.expect(yaml.MappingNode, `a mapping ("key: value")`) || p.tooMany(len(p.node.Content)/2) {
		return nil
	}
	return p.gather(nil, p.node)
}

func (p *place) tooMany(n int) bool {
	if n > maxItems {
		p.fault("has %d entries; the limit is %d", n, maxItems)
	}
	return n > maxItems
}

// gather appends the entries of a mapping whose keys are still free. That gives YAML's precedence:
// a mapping's own keys first, then those of each merged mapping in turn.
func (p *place) gather(entries []entry, mapping *yaml.Node) []entry {
	var merged []*yaml.Node
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), mapping.Content[i+1]
		switch {
		case key.Kind != yaml.ScalarNode:
			p.faultAt(positionOf(key), `a key must be text, not %s; if this is a "{{ template }}", render the file first`, describe(key))
		case holdsPrivateKey(key.Value) || strings.ContainsRune(key.Value, utf8.RuneError):
			p.faultAt(positionOf(key), "this key holds a private key, or bytes that are not UTF-8; remove them")
		case key.Tag == "!!merge" && resolve(value).Kind == yaml.SequenceNode:
			merged = append(merged, resolve(value).Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case lines[key.Value] > 0:
			p.key(key.Value).faultAt(positionOf(key), "duplicate key, first given on line %d; keep one of them", lines[key.Value])
		default:
			lines[key.Value] = key.Line
			if at := p.key(key.Value); at.node == nil {
				entries = append(entries, entry{key.Value, positionOf(key), at.holds(key, value)})
			}
		}
	}
	for _, n := range merged {
		if resolve(n).Kind == yaml.MappingNode {
			entries = p.gather(entries, resolve(n))
		} else {
			p.faultAt(positionOf(n), `"<<" merges mappings, as in "<<: *defaults", but is given %s`, describe(resolve(n)))
		}
	}
	return entries
}
