package spec

import (
	"bytes"
	_ "embed" // for starter.yaml
	"regexp"
	"strconv"
	"strings"
)

//go:embed starter.yaml
var starter []byte

var plainName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// Starter returns a commented cluster file to begin with. It passes Parse if name is a valid name.
func Starter(name string) []byte {
	if _, boolean := booleans[strings.ToLower(name)]; boolean || name == "null" || !plainName.MatchString(name) {
		name = strconv.Quote(name)
	}
	return bytes.Replace(starter, []byte("CLUSTER_NAME"), []byte(name), 1)
}
