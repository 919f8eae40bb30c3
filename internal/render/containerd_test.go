package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	cri2    = "io.containerd.grpc.v1.cri"
	mirrors = "version = 2\n[plugins.'" + cri2 + "'.registry.mirrors.'docker.io']\nendpoint = ['https://old.example.com']"
)

func TestContainerdSettingsLieInThreeLayers(t *testing.T) {
	n := lastNode(oneHost)
	ownContainerd(n.Facts, "2.1.0", `
		version = 2
		root = "/own"
		state = "/own"
		disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.snapshotter.v1.zfs"]
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "own"
		containerd.runtimes.nvidia.runtime_type = "own"
		containerd.runtimes.runc.options = {SystemdCgroup = false, BinaryName = "own"}`)
	n.Spec.Containerd.Config = `
		version = 2
		state = "/user"
		plugins."io.containerd.grpc.v1.cri".cni.bin_dir = "/user"`
	config := renderContainerd(t, n)
	cri := config.at("plugins", cri2)
	options := cri.at("containerd", "runtimes", "runc", "options")
	for _, setting := range []struct {
		in        table
		key, want string
	}{
		{config, "root", "/own"},
		{options, "BinaryName", "own"},
		{cri.at("containerd", "runtimes", "nvidia"), "runtime_type", "own"},
		{config, "disabled_plugins", "[io.containerd.snapshotter.v1.zfs]"},
		{cri, "sandbox_image", "registry.k8s.io/pause:3.10.1"},
		{options, "SystemdCgroup", "true"},
		{cri.at("cni"), "conf_dir", "/etc/cni/net.d"},
		{config, "state", "/user"},
		{cri.at("cni"), "bin_dir", "/user"},
	} {
		if got := fmt.Sprint(setting.in[setting.key]); got != setting.want {
			t.Errorf("%s is %s, want %s", setting.key, got, setting.want)
		}
	}
}

func TestContainerdFormat(t *testing.T) {
	for _, test := range []struct {
		version, own, user string
		want               int64
	}{
		{"1.7.27", "", "", 2},
		{"2.0.0", "", "", 3},
		{"2.0.0", "version = 2", "", 2},
		{"2.0.0", "version = 2", "version = 3", 3},
		{"2.0.0", mirrors, "", 2},
	} {
		n := lastNode(oneHost)
		ownContainerd(n.Facts, test.version, test.own)
		n.Spec.Containerd.Config = test.user
		if got := renderContainerd(t, n)["version"]; got != test.want {
			t.Errorf("%+v: got format %v", test, got)
		}
	}
}

func TestContainerdRefusals(t *testing.T) {
	for _, test := range []struct{ version, own, user, want string }{
		{"1.7.27", "[broken", "", "not valid TOML"},
		{"1.7.27", "[plugins.cri]", "", "retired format 1"},
		{"2.0.0", "version = 2\n[plugins]", "version = 3", "write both in one format"},
		{"1.7.27", "", "version = 3", "containerd 1.7.27 cannot read"},
		{"1.7.27", mirrors, "", "move those mirrors"},
		{"1.7.27", "", mirrors, "move those mirrors"},
	} {
		n := lastNode(oneHost)
		ownContainerd(n.Facts, test.version, test.own)
		n.Spec.Containerd.Config, n.Spec.Registries = test.user, []spec.Registry{{Name: "quay.io"}}
		if _, _, err := n.Containerd(); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestContainerdInUseIsNeverReplaced(t *testing.T) {
	for _, test := range []struct{ own, joined, want bool }{{want: true}, {own: true}, {joined: true}} {
		n := lastNode(oneHost)
		ownContainerd(n.Facts, "1.7.27", "")
		n.Facts.Containerd.Own, n.Facts.Joined = test.own, test.joined
		if got := slices.ContainsFunc(n.Runtime(), func(d Download) bool { return slices.Contains(d.Programs, "containerd") }); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func renderContainerd(t *testing.T, n Node) (config table) {
	t.Helper()
	file, _, err := n.Containerd()
	if err == nil {
		err = toml.Unmarshal([]byte(content(file)), &config)
	}
	if err != nil {
		t.Fatal(err)
	}
	return config
}
