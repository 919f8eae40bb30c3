package spec

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// place is a setting's spot in the file, whether or not the file gives it. Decoding builds the tree
// of places, and the checks walk it beside the Cluster. A place takes one fault and then falls silent
// with all that is under it, which keeps one mistake from being reported as many.
type place struct {
	report   *report
	parent   *place
	step     step
	children map[step]*place

	node  *yaml.Node   // the value, past any alias; nil when the file does not give it
	pos   position     // a scalar's own position; for anything else, that of its key
	shape reflect.Type // the struct that it was decoded into, if any

	silent  bool // a fault here has been reported, or explained by one elsewhere
	suspect bool // this place or one under it is silent
}

// step leads from a place to a child: by key when index is negative, else by index.
type step struct {
	key   string
	index int
}

func (p *place) key(name string) *place { return p.child(step{key: name, index: -1}) }
func (p *place) index(i int) *place     { return p.child(step{index: i}) }

// dotted follows several keys, written as a.b.c.
func (p *place) dotted(path string) *place {
	for name := range strings.SplitSeq(path, ".") {
		p = p.key(name)
	}
	return p
}

func (p *place) child(s step) *place {
	if p.children[s] == nil {
		if p.children == nil {
			p.children = map[step]*place{}
		}
		p.children[s] = &place{report: p.report, parent: p, step: s}
	}
	return p.children[s]
}

// holds records that the file gives a value here, introduced by the node label.
func (p *place) holds(label, value *yaml.Node) *place {
	p.node, p.pos = resolve(value), positionOf(label)
	if p.is(yaml.ScalarNode) && !isNull(p.node) {
		p.pos = positionOf(p.node)
	}
	return p
}

func (p *place) is(kind yaml.Kind) bool { return p.node != nil && p.node.Kind == kind }

// given reports whether the file has a value here. A key with nothing after it counts as left out.
func (p *place) given() bool { return p.node != nil && !isNull(p.node) }

// sound reports whether the value here was read whole, so that other checks may rely on it.
func (p *place) sound() bool { return !p.suspect && !p.silenced() }

func (p *place) silenced() bool {
	return p != nil && (p.silent || p.parent.silenced())
}

func (p *place) silence() {
	p.silent = true
	for ; p != nil; p = p.parent {
		p.suspect = true
	}
}

// fault reports a mistake here; for a setting that is missing, at the nearest one around it.
func (p *place) fault(format string, args ...any) {
	near := p
	for near.node == nil && near.parent != nil {
		near = near.parent
	}
	p.faultAt(near.pos, format, args...)
}

func (p *place) faultAt(pos position, format string, args ...any) {
	if !p.silenced() {
		p.report.add(pos, p.path(), format, args...)
		p.silence()
	}
}

var plainKey = regexp.MustCompile(`^[\w-]{1,63}$`)

func (p *place) path() string {
	switch {
	case p.parent == nil:
		return ""
	case p.step.index >= 0:
		return p.parent.path() + "[" + strconv.Itoa(p.step.index) + "]"
	case !plainKey.MatchString(p.step.key):
		return p.parent.path() + "[" + quote(p.step.key) + "]"
	case p.parent.parent == nil:
		return p.step.key
	}
	return p.parent.path() + "." + p.step.key
}

// String names the place in a message about another.
func (p *place) String() string { return p.path() + " on line " + strconv.Itoa(p.pos.line) }

// reopen copies a tree of places for a new round of checks, which leaves the original untouched.
func (p *place) reopen(r *report, parent *place) *place {
	c := &place{report: r, parent: parent, step: p.step, node: p.node, pos: p.pos}
	c.children = make(map[step]*place, len(p.children))
	for s, child := range p.children {
		if child.node != nil {
			c.children[s] = child.reopen(r, c)
		}
	}
	return c
}

func positionOf(n *yaml.Node) position { return position{n.Line, n.Column} }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }
