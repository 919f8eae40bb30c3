package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// Change is a setting that differs between two cluster files. Old or New is empty where a file lacks it.
type Change struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// The file only refers to its own secrets, but settings that it passes on may hold some.
var secretPath = regexp.MustCompile(`(?i)passw|secret|token|credential|authorization|[._-](auth|key)($|\])|(private|access|api)[_-]?key`)

const masked = "(secret)"

// Diff returns the settings that differ, defaults included, in the order of their paths. Values that
// may be secret are masked. A host that only one file has is one change.
func Diff(old, now *Cluster) []Change {
	before, after := settingsOf(old, now), settingsOf(now, old)
	paths := slices.Sorted(maps.Keys(before))
	for path := range after {
		if _, known := before[path]; !known {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)

	var changes []Change
	for _, path := range paths {
		if before[path] == after[path] {
			continue
		}
		show := func(value string) string {
			if value != "" && secretPath.MatchString(path) {
				return masked
			}
			return value
		}
		changes = append(changes, Change{Path: path, Old: show(before[path]), New: show(after[path])})
	}
	return changes
}

// settings maps each path to its value in JSON.
type settings map[string]string

func settingsOf(c, other *Cluster) settings {
	s := settings{}
	flat := *c
	flat.Hosts, flat.Containerd.Config = nil, ""
	s.add("", flat)
	var config any
	if toml.Unmarshal([]byte(c.Containerd.Config), &config) == nil {
		s.add("containerd.config", config)
	}
	shared := map[string]bool{}
	for _, host := range other.Hosts {
		shared[host.ID()] = true
	}
	for _, host := range c.Hosts {
		path := "hosts[" + host.ID() + "]"
		if reflect.DeepEqual(host.SSH, c.SSH) {
			host.SSH = SSH{}
		}
		if shared[host.ID()] {
			s.add(path, host)
		} else {
			s[path] = fmt.Sprint(host.Role, " at ", host.Address)
		}
	}
	return s
}

func (s settings) add(path string, value any) {
	var tree any
	if data, err := json.Marshal(value); err == nil && json.Unmarshal(data, &tree) == nil {
		s.walk(path, tree)
	}
}

func (s settings) walk(path string, tree any) {
	switch tree := tree.(type) {
	case nil:
	case map[string]any:
		for key, value := range tree {
			if path != "" {
				key = path + "." + key
			}
			s.walk(key, value)
		}
	case []any:
		for i, item := range tree {
			// Arguments and variables go by their names, which also tell whether they are secret.
			label := fmt.Sprint(i)
			if named, ok := item.(map[string]any); ok && named["name"] != nil && s[fmt.Sprint(path, "[", named["name"], "]")+".value"] == "" {
				if label = fmt.Sprint(named["name"]); len(named) > 1 {
					delete(named, "name")
				}
			}
			s.walk(path+"["+label+"]", item)
		}
	default:
		text, _ := json.Marshal(tree)
		s[path] = string(text)
	}
}
