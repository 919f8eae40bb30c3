//go:build linux

package parts

import (
	"context"
	_ "embed"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

//go:embed pause/main.go
var pauseSource string

var (
	pause   = goPrograms{Source: pauseSource, Packages: map[string]string{"pause": "."}}
	coreDNS = goPrograms{Version: "v1.14.7", Packages: map[string]string{"coredns": "github.com/coredns/coredns"}}
)

// etcdReleases gives the etcd that stands in for each series, so that an upgrade really changes etcd.
var etcdReleases = map[string]string{"3.5": "v3.5.36", "3.6": "v3.6.17"}

func etcd(version string) goPrograms {
	return goPrograms{Version: version, Packages: map[string]string{
		"etcd":    "go.etcd.io/etcd/server/v3",
		"etcdutl": "go.etcd.io/etcd/etcdutl/v3",
		"etcdctl": "go.etcd.io/etcd/etcdctl/v3",
	}}
}

// goPrograms is the recipe for a directory of static programs. They are built in a scratch module,
// because "go install" refuses modules with replace directives, such as etcd's.
type goPrograms struct {
	// Packages maps each program's name to its package.
	Packages map[string]string
	// Version is that of all the packages, unless Source is given: the main.go of package ".".
	Version, Source string
}

func (g goPrograms) Build(ctx context.Context, dir string) error {
	module := filepath.Join(dir, "module")
	if err := os.Mkdir(module, 0o755); err != nil {
		return err
	}
	steps := [][]string{{"mod", "init", "scratch"}}
	if g.Source != "" {
		if err := os.WriteFile(filepath.Join(module, "main.go"), []byte(g.Source), 0o644); err != nil {
			return err
		}
	} else {
		get := []string{"get", "-tool"}
		for _, pkg := range slices.Sorted(maps.Values(g.Packages)) {
			get = append(get, pkg+"@"+g.Version)
		}
		steps = append(steps, get)
	}
	for name, pkg := range g.Packages {
		steps = append(steps, []string{"build", "-o", filepath.Join(dir, name), pkg})
	}
	for _, args := range steps {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
		if err := command.Run(cmd); err != nil {
			return err
		}
	}
	return os.RemoveAll(module)
}
