package spec

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/slipway-k8s/slipway/internal/release"
)

func (c *Containerd) complete(at *place, line release.Line) {
	c.Version = toolVersion(at.key("version"), c.Version, line.Containerd)
	c.RuncVersion = toolVersion(at.key("runcVersion"), c.RuncVersion, line.Runc)
	c.CNIPluginsVersion = toolVersion(at.key("cniPluginsVersion"), c.CNIPluginsVersion, line.CNIPlugins)
	if line != (release.Line{}) && !line.Suits(c.Version) {
		at.key("version").fault("containerd %s is too old for Kubernetes 1.%d; use %s or later, or leave it out to get %s",
			c.Version, line.Minor, line.OldestContainerd, line.Containerd)
	}
	if strings.TrimSpace(c.Config) == "" {
		c.Config = ""
		return
	}
	// Whether a file's last line ends in a newline is no reason to restart containerd.
	c.Config = strings.TrimRight(c.Config, " \t\n") + "\n"
	checkTOML(at.key("config"), c.Config)
}

func toolVersion(at *place, version, fallback string) string {
	if version != "" && !fullVersion.MatchString(bareVersion(version)) {
		at.fault("%s is not a full upstream version such as %s", quote(version), cmp.Or(fallback, "1.2.3"))
	}
	return cmp.Or(bareVersion(version), fallback)
}

var tomlVersion = regexp.MustCompile(`(?m)^[ \t]*version[ \t]*=`)

func checkTOML(at *place, config string) {
	if len(config) > maxTOMLSize {
		at.fault("is larger than the limit of %d KB; give only the settings that differ", maxTOMLSize>>10)
		return
	}
	var settings map[string]any // containerd's keys are its own affair
	if err := toml.Unmarshal([]byte(config), &settings); err != nil {
		pos := at.pos
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			row, column := e.Position()
			pos = positionWithin(at, row, column)
		}
		at.faultAt(pos, "not valid TOML: %.200s", strings.TrimPrefix(err.Error(), "toml: "))
		return
	}
	const remedy = `start it with "version = 2", 3 or 4, whichever format its keys are in`
	switch settings["version"] {
	case int64(2), int64(3), int64(4):
	case nil:
		at.fault("does not state its format; %s", remedy)
	default:
		pos := at.pos
		if found := tomlVersion.FindStringIndex(config); found != nil {
			pos = positionWithin(at, 1+strings.Count(config[:found[0]], "\n"), 1)
		}
		at.faultAt(pos, "states an unknown format; %s", remedy)
	}
}

// positionWithin maps a position in a value to the file. Only a "|" block keeps its lines apart.
func positionWithin(at *place, row, column int) position {
	lines := strings.Split(at.node.Value, "\n")
	if at.node.Style&yaml.LiteralStyle == 0 || row < 1 || row > len(lines) {
		return at.pos
	}
	line := at.pos.line + row
	indent := len(at.report.line(line)) - len(lines[row-1])
	return position{line, max(indent, 0) + column}
}
