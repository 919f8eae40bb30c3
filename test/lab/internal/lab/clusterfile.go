//go:build linux

package lab

import (
	"bytes"
	_ "embed"
	"net/netip"
	"os"
	"text/template"

	"github.com/slipway-k8s/slipway/test/lab/internal/parts"
	"github.com/slipway-k8s/slipway/test/lab/internal/server"
)

var (
	//go:embed cluster.yaml.tmpl
	clusterSource   string
	clusterTemplate = template.Must(template.New("cluster").Parse(clusterSource))
)

type clusterFile struct {
	parts.Set
	KeyFile          string
	Hosts            []clusterHost
	Mirror, Registry netip.AddrPort
	// KernelConfig says that kubeadm's preflight will find the kernel's configuration.
	KernelConfig bool
}

type clusterHost struct {
	Address    netip.Addr
	Name, Role string
}

func (l Lab) writeClusterFile(set parts.Set, opts Options) error {
	_, err := os.Stat("/proc/config.gz")
	file := clusterFile{
		Set: set, KeyFile: l.path(keyFile), KernelConfig: err == nil,
		Mirror:   netip.AddrPortFrom(hubStation.ip4(), server.MirrorPort),
		Registry: netip.AddrPortFrom(hubStation.ip4(), server.RegistryPort),
	}
	for n := 1; n <= opts.ControlPlanes+opts.Workers; n++ {
		role := "worker"
		if n <= opts.ControlPlanes {
			role = "control-plane"
		}
		file.Hosts = append(file.Hosts, clusterHost{hostStation(n).ip4(), hostName(n), role})
	}
	var text bytes.Buffer
	if err := clusterTemplate.Execute(&text, file); err != nil {
		return err
	}
	return os.WriteFile(opts.ClusterFile, text.Bytes(), 0o644)
}
