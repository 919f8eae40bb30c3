// Package render turns a cluster file into the files that one host should have. It is pure, so the
// planner can compare what the activities would write with what is there.
package render

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"net/netip"
	"path"
	"strings"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Where Slipway's files are on a host.
const (
	ConfigDir = "/etc/slipway-node"
	unitDir   = "/etc/systemd/system"
)

// The systemd units on a host.
const (
	BootUnit       = "slipway-boot.service"
	BalancerUnit   = "slipway-balancer.service"
	NetworkUnit    = "slipway-network.service"
	NetworkTimer   = "slipway-network.timer"
	ContainerdUnit = "containerd.service"
	KubeletUnit    = "kubelet.service"
)

// APIPort is the port of every API server.
const APIPort = 6443

const header = "# Written by Slipway. Edits are overwritten.\n"

// Node is one member of a cluster, with all that its files depend on.
type Node struct {
	Spec    *spec.Cluster
	Members []node.Member
	Self    node.Member
	Facts   *node.Facts
}

// Endpoint is a name that is in every API server's certificate, and that each node resolves to itself.
func Endpoint(cluster string) string { return "api." + cluster + ".slipway.internal" }

// Paths lists every file that Node renders for a cluster and that the planner compares.
func Paths(c *spec.Cluster) []string {
	paths := []string{
		modulesPath, sysctlPath, bootPath, bootSettingsPath, bootUnitPath,
		containerdPath, ContainerdRunningPath, containerdUnitPath, containerdDropInPath,
		kubeletUnitPath, kubeletDropInPath, balancerPath, BalancerLoadedPath, balancerUnitPath,
		conflistPath, networkPath, routesPath, networkUnitPath, networkTimerPath,
	}
	for _, registry := range c.Registries {
		paths = append(paths, registryPath(registry))
	}
	return paths
}

// Host returns the node's entry in the cluster file.
func (n Node) Host() spec.Host {
	for _, host := range n.Spec.Hosts {
		if host.ID() == n.Self.Host {
			return host
		}
	}
	return spec.Host{}
}

// FirstControlPlane returns the member on which the cluster is initialized.
func (n Node) FirstControlPlane() node.Member { return node.ControlPlanes(n.Members)[0] }

//go:embed files
var files embed.FS

// static returns an embedded file, to be put at dest.
func static(name, dest string, mode fs.FileMode) remote.File {
	data, err := files.ReadFile(path.Join("files", name))
	if err != nil {
		panic(err) // The names are constants, and the golden tests read them all.
	}
	if !bytes.HasPrefix(data, []byte("#!")) {
		data = append([]byte(header), data...)
	}
	return remote.FileOf(dest, mode, data)
}

func lines(dest string, lines ...string) remote.File {
	return remote.FileOf(dest, 0o644, []byte(header+strings.Join(lines, "\n")+"\n"))
}

func commaList[T fmt.Stringer](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = value.String()
	}
	return strings.Join(words, ",")
}

func family(ip netip.Addr) int {
	if ip.Is4() {
		return 4
	}
	return 6
}
