package spec

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decodeSettings returns canonical JSON, so that equal meaning gives equal bytes. It is escaped as
// encoding/json escapes, or storing it would change it. Settings that say nothing are nil.
func decodeSettings(at *place) Settings {
	out := appendJSON(nil, at)
	if !at.sound() || string(out) == "{}" {
		return nil
	}
	return out
}

func appendJSON(out []byte, at *place) []byte {
	switch at.node.Kind {
	case yaml.MappingNode:
		entries := at.entries()
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
		out = append(out, '{')
		for i, e := range entries {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(appendScalar(out, e.key), ':')
			out = appendJSON(out, e.at)
		}
		return append(out, '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range at.items() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	default:
		return appendScalar(out, scalar(at))
	}
}

func appendScalar(out []byte, v any) []byte {
	data, _ := json.Marshal(v) // scalar returns nothing that JSON cannot hold
	return append(out, data...)
}

// scalar gives a value the type that YAML gives it, since the other program's types are not known here.
func scalar(at *place) any {
	s, ok := at.text("a single value")
	if !ok || isNull(at.node) {
		return nil
	}
	if holder := at.parent.step.key; holder == "labels" || holder == "annotations" {
		return s
	}
	switch at.node.Tag {
	case "!!bool", "!!int", "!!float":
		var v any
		err := at.node.Decode(&v)
		if f, ok := v.(float64); err != nil || ok && (math.IsInf(f, 0) || math.IsNaN(f)) {
			at.fault("%s has no JSON form; quote it if it is text", quote(s))
			return nil
		}
		return v
	}
	// Kubernetes' tools read these as booleans and YAML 1.2 as text, so either guess would surprise someone.
	if b, ok := booleans[strings.ToLower(s)]; ok && at.node.Style == 0 && !isArgument(at) {
		at.fault("%s could be a boolean or text; write %t, or put it in quotes", s, b)
	}
	return s
}

// isArgument reports whether a place is the name or the value of one of kubeadm's extraArgs.
func isArgument(at *place) bool {
	list := at.parent.parent
	return list != nil && list.step.key == "extraArgs"
}
