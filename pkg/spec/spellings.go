package spec

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (a *Addresses) decode(at *place) { decodeCommaList(at, reflect.ValueOf(a).Elem()) }

func (r *Ranges) decode(at *place) {
	if at.is(yaml.MappingNode) {
		*r = make(Ranges, 1)
		(*r)[0].decode(at)
		return
	}
	decodeCommaList(at, reflect.ValueOf(r).Elem())
}

// decodeCommaList takes a list, or one string of values between commas.
func decodeCommaList(at *place, v reflect.Value) {
	if !at.is(yaml.ScalarNode) {
		decodeList(at, v)
		return
	}
	s, _ := at.text("a single value")
	whole := at.node
	defer func() { at.node = whole }()
	for part := range strings.SplitSeq(s, ",") {
		if part = strings.TrimSpace(part); part != "" && at.sound() {
			at.node = &yaml.Node{Kind: yaml.ScalarNode, Value: part}
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			decode(at, v.Index(v.Len()-1))
		}
	}
}

// decode takes a bare range, or the mapping that JSON makes of it.
func (r *Range) decode(at *place) {
	if !at.is(yaml.MappingNode) {
		r.CIDR = decodePrefix(at)
		return
	}
	decodeStruct(at, reflect.ValueOf(r).Elem())
	switch {
	case *r == Range{}:
		at.key("cidr").fault("is required; give a range such as 10.244.0.0/16")
	case *r == Range{CIDR: r.CIDR}:
	case *r == Range{MaxServices: r.MaxServices}:
		if r.MaxServices < 1 || r.MaxServices > 1<<maxServiceBits-2 {
			at.key("maxServices").fault("must be from 1 to %d", 1<<maxServiceBits-2)
		}
	case *r != Range{Pool: r.Pool, Size: r.Size}:
		at.fault("give one of cidr, pool with size, or maxServices")
	case r.Pool == "":
		at.key("pool").fault("is required with size; slipway alloc pool list shows the pools")
	case r.Size < 1 || r.Size > 128:
		at.key("size").fault("must be the range's prefix length, such as 16")
	}
}

// decode takes a mapping, or kubectl's key=value:Effect.
func (t *Taint) decode(at *place) {
	if at.is(yaml.MappingNode) {
		decodeStruct(at, reflect.ValueOf(t).Elem())
		return
	}
	s, _ := at.text("key=value:Effect, or a mapping")
	pair, effect, ok := strings.Cut(s, ":")
	if !ok {
		at.fault("%s has no effect; write key=value:Effect, as in dedicated=gpu:NoSchedule", quote(s))
	}
	t.Key, t.Value, _ = strings.Cut(pair, "=")
	t.Effect = effect
}

// decode refuses the secret itself, in whatever form YAML has read it: "{hunter2}" is a mapping.
func (s *Secret) decode(at *place) {
	inline := !at.is(yaml.MappingNode)
	for i := 0; !inline && i < len(at.node.Content); i += 2 {
		key := at.node.Content[i]
		inline = key.Tag != "!!merge" && nearest(key.Value, []string{"file", "env"}) == ""
	}
	if inline {
		at.fault("a secret is never written in the cluster file; use {file: PATH} or {env: VARIABLE}")
		return
	}
	decodeStruct(at, reflect.ValueOf(s).Elem())
}
