package render

import (
	"flag"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// TestGolden renders the last host of the cluster file at the top of each archive in testdata.
func TestGolden(t *testing.T) {
	for name, facts := range map[string]func(*node.Facts){
		"defaults":      func(*node.Facts) {},
		"dual-stack":    func(f *node.Facts) { f.Arch = "arm64" },
		"settings":      func(*node.Facts) {},
		"docker-worker": func(f *node.Facts) { ownContainerd(f, "1.7.27", "root = '/data'\ndisabled_plugins = ['cri']") },
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name+".txtar")
			want := must(os.ReadFile(path))
			cluster, _, _ := strings.Cut(string(want), "-- ")
			n := lastNode(cluster)
			facts(n.Facts)
			got := []byte(cluster + everything(t, n))
			if *update {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if changes := diff.Diff(path, want, "rendered", got); changes != nil {
				t.Errorf("%s\nIf that is right, run this test with -update.", changes)
			}
		})
	}
}

func everything(t *testing.T, n Node) string {
	config, others, err := n.Containerd()
	if err != nil {
		t.Fatal(err)
	}
	managed := slices.Concat(n.System(), []remote.File{config}, others, n.Kubelet())
	if n.Spec.Network.Plugin == spec.Bridge {
		managed = append(managed, must(n.Bridge())...)
	}
	if n.Spec.API.LoadBalancer == "" {
		config, unit := n.Balancer()
		managed = append(managed, config, unit)
	}
	for _, file := range managed {
		if !slices.Contains(Paths(n.Spec), file.Path) {
			t.Errorf("Paths lacks %s, so every plan would write it again", file.Path)
		}
	}

	var downloads []byte
	for _, d := range slices.Concat(n.Runtime(), n.Kubernetes()) {
		downloads = fmt.Appendln(downloads, d.Artifact.URL, d.Dir, d.Programs)
	}
	all := section("downloads", string(downloads))
	if n.Self.Name == n.FirstControlPlane().Name {
		all += section("kubeadm init", string(must(n.InitConfig())))
	} else {
		all += section("kubeadm join", string(must(n.JoinConfig("TOKEN"))))
		managed = append(managed, must(n.Discovery([]byte("CA"))))
	}
	for _, file := range append(managed, n.Patches()...) {
		all += section(fmt.Sprintf("%s %o", file.Path, file.Mode), abridged(file))
	}
	return all
}

func section(name, text string) string {
	return "-- " + name + " --\n" + strings.TrimSuffix(text, "\n") + "\n"
}

// abridged names an embedded file instead of repeating it.
func abridged(file remote.File) string {
	text := content(file)
	for _, entry := range must(files.ReadDir("files")) {
		if name := "files/" + entry.Name(); strings.TrimPrefix(text, header) == string(must(files.ReadFile(name))) {
			return "(" + name + ")"
		}
	}
	return text
}

func content(file remote.File) string { return string(must(io.ReadAll(must(file.Open())))) }

// lastNode returns a cluster file's last host, bare. Host N is at 192.0.2.N and 2001:db8::N.
func lastNode(file string) Node {
	n := Node{Spec: must(spec.Parse("cluster.yaml", []byte(file)))}
	for i, host := range n.Spec.Hosts {
		n.Self = node.Member{Name: host.Name, Role: host.Role, Host: host.ID(), Address: host.Address}
		for _, pool := range n.Spec.Network.PodCIDR.Prefixes() {
			ip, pods := "192.0.2.%d", "10.244.%d.0/24"
			if pool.Addr().Is6() {
				ip, pods = "2001:db8::%d", "fd00:0:0:%d::/64"
			}
			n.Self.IPs = append(n.Self.IPs, netip.MustParseAddr(fmt.Sprintf(ip, i+1)))
			if n.Spec.Network.Plugin == spec.Bridge {
				n.Self.PodCIDRs = append(n.Self.PodCIDRs, netip.MustParsePrefix(fmt.Sprintf(pods, i)))
			}
		}
		n.Members = append(n.Members, n.Self)
	}
	n.Facts = &node.Facts{Arch: "amd64", Addresses: []node.Address{{Prefix: netip.PrefixFrom(n.Self.IPs[0], 24), MTU: 1450}}}
	return n
}

func ownContainerd(f *node.Facts, version, config string) {
	f.Programs = map[string]string{"containerd": version, "containerd-shim-runc-v2": "", "ctr": "", "runc": ""}
	f.Containerd = node.Containerd{Own: true, Config: config}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
