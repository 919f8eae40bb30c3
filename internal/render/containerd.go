package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/slipway-k8s/slipway/internal/release"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	containerdPath       = "/etc/containerd/config.toml"
	containerdUnitPath   = unitDir + "/" + ContainerdUnit
	containerdDropInPath = containerdUnitPath + ".d/50-slipway.conf"
	registriesDir        = "/etc/containerd/certs.d"

	// ContainerdRunningPath is a copy of the configuration that containerd was last started with.
	ContainerdRunningPath = "/run/slipway-containerd.toml"
)

// Containerd returns containerd's configuration, and the other files that go with it.
func (n Node) Containerd() (config remote.File, others []remote.File, err error) {
	text, err := n.containerdConfig()
	if err != nil {
		return config, nil, err
	}
	if !n.Facts.Containerd.Own {
		others = append(others, static(ContainerdUnit, containerdUnitPath, 0o644))
	}
	others = append(others, static("containerd-slipway.conf", containerdDropInPath, 0o644))
	for _, registry := range n.Spec.Registries {
		var hosts []string
		for _, mirror := range registry.Mirrors {
			hosts = append(hosts, fmt.Sprintf("[host.%q]", mirror), `  capabilities = ["pull", "resolve"]`)
		}
		others = append(others, lines(registryPath(registry), hosts...))
	}
	return remote.FileOf(containerdPath, 0o600, append([]byte(header), text...)), others, nil
}

func registryPath(r spec.Registry) string { return registriesDir + "/" + r.Name + "/hosts.toml" }

// PauseImage returns the sandbox image.
func PauseImage(c *spec.Cluster) (string, error) {
	if c.Images.Pause != "" {
		return c.Images.Pause, nil
	}
	line, err := release.For(c.Kubernetes.Version)
	return c.Images.Registry + "/pause:" + line.Pause, err
}

// containerdConfig lays Slipway's settings over the host's own, and the cluster file's over both.
// containerd's "imports" cannot do that: in 1.x an import replaces a plugin's whole section.
func (n Node) containerdConfig() ([]byte, error) {
	config, user := table{}, table{}
	if n.Facts.Containerd.Own {
		if err := toml.Unmarshal([]byte(n.Facts.Containerd.Config), &config); err != nil {
			return nil, fmt.Errorf("its own %s is not valid TOML (%w): mend or remove that file", containerdPath, err)
		}
	}
	if err := toml.Unmarshal([]byte(n.Spec.Containerd.Config), &user); err != nil {
		return nil, fmt.Errorf("containerd.config: %w", err)
	}
	format, err := n.containerdFormat(config, user)
	if err != nil {
		return nil, err
	}
	pause, err := PauseImage(n.Spec)
	if err != nil {
		return nil, err
	}

	config["version"] = format
	// Docker's packages switch the CRI off.
	if disabled, ok := config["disabled_plugins"].([]any); ok {
		config["disabled_plugins"] = slices.DeleteFunc(disabled, func(name any) bool {
			return slices.Contains(strings.Split(fmt.Sprint(name), "."), "cri")
		})
	}
	var runtime, images table
	if format == 2 {
		runtime = config.at("plugins", "io.containerd.grpc.v1.cri")
		images = runtime
		images["sandbox_image"] = pause
		runtime["cni"] = map[string]any{"bin_dir": CNIDir, "conf_dir": "/etc/cni/net.d"}
	} else {
		runtime = config.at("plugins", "io.containerd.cri.v1.runtime")
		images = config.at("plugins", "io.containerd.cri.v1.images")
		images.at("pinned_images")["sandbox"] = pause
		delete(runtime, "cni") // The defaults are right, and the key for them differs between 2.0 and 2.1.
	}
	if len(n.Spec.Registries) > 0 {
		images.at("registry")["config_path"] = registriesDir
	}
	runc := runtime.at("containerd", "runtimes", "runc")
	runc["runtime_type"] = "io.containerd.runc.v2"
	runc.at("options")["SystemdCgroup"] = true

	config.merge(user)
	// containerd would start, but without its CRI.
	if registry, _ := images["registry"].(map[string]any); len(n.Spec.Registries) > 0 && registry["config_path"] != "" {
		if mirrors, _ := registry["mirrors"].(map[string]any); len(mirrors) > 0 {
			return nil, fmt.Errorf("its own %s or containerd.config sets registry.mirrors, which containerd refuses "+
				"together with registries: move those mirrors to registries", containerdPath)
		}
	}
	return toml.Marshal(config)
}

// containerdFormat picks the version of the configuration's format, in which plugins have different names.
func (n Node) containerdFormat(own, user table) (int64, error) {
	ownFormat, _ := own["version"].(int64)
	userFormat, _ := user["version"].(int64)
	_, bound := own["plugins"]
	switch {
	case bound && ownFormat < 2:
		return 0, fmt.Errorf("its own %s is in the retired format 1: convert that file to version = 2, or remove it", containerdPath)
	case bound && userFormat != 0 && userFormat != ownFormat:
		return 0, fmt.Errorf("its own %s has version = %d, and containerd.config has version = %d: write both in one format",
			containerdPath, ownFormat, userFormat)
	case userFormat > 2 && strings.HasPrefix(n.ContainerdVersion(), "1."):
		return 0, fmt.Errorf("its containerd %s cannot read containerd.config's version = %d: write that in format 2",
			n.ContainerdVersion(), userFormat)
	case userFormat != 0:
		return userFormat, nil
	case ownFormat >= 2:
		return ownFormat, nil
	case strings.HasPrefix(n.ContainerdVersion(), "1."):
		return 2, nil
	default:
		return 3, nil
	}
}

// table is TOML that belongs to containerd, whose keys Slipway does not know.
type table map[string]any

// at returns a nested table, and makes it if need be.
func (t table) at(keys ...string) table {
	for _, key := range keys {
		inner, ok := t[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			t[key] = inner
		}
		t = inner
	}
	return t
}

func (t table) merge(over table) {
	for key, value := range over {
		if inner, ok := value.(map[string]any); ok {
			t.at(key).merge(inner)
		} else {
			t[key] = value
		}
	}
}
