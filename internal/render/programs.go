package render

import (
	"slices"

	"github.com/slipway-k8s/slipway/internal/fetch"
	"github.com/slipway-k8s/slipway/internal/release"
)

// Where programs go on a host.
const (
	BinDir = "/usr/local/bin"
	CNIDir = "/opt/cni/bin"
)

// Download is programs to take from one artifact.
type Download struct {
	Artifact fetch.Artifact
	Dir      string
	Programs []string
}

// KubernetesPrograms are installed on every node.
var KubernetesPrograms = []string{"kubeadm", "kubelet", "kubectl"}

// Runtime returns what the host lacks of containerd, runc and the CNI plugins. What it has is kept.
func (n Node) Runtime() []Download {
	c, sources, arch := n.Spec.Containerd, n.Spec.Sources, n.Facts.Arch
	// containerd itself comes last, so that a host which has it has the rest.
	containerd := []string{"ctr", "containerd-shim-runc-v2", "containerd"}
	if !n.ReplacesContainerd() {
		containerd = n.missing(containerd...)
	}
	return slices.DeleteFunc([]Download{
		{release.Runc(sources.Runc, c.RuncVersion, arch), "/usr/local/sbin", n.missing("runc")},
		{release.CNIPlugins(sources.CNIPlugins, c.CNIPluginsVersion, arch), CNIDir,
			n.missing("loopback", "bridge", "host-local", "portmap", "bandwidth", "tuning")},
		{release.Containerd(sources.Containerd, c.Version, arch), BinDir, containerd},
	}, func(d Download) bool { return len(d.Programs) == 0 })
}

// ReplacesContainerd reports whether the host gets the cluster file's containerd. One that is the host's
// own, or that runs a node's pods, stays.
func (n Node) ReplacesContainerd() bool {
	if !n.Facts.Has("containerd") {
		return true
	}
	return !n.Facts.Containerd.Own && !n.Facts.Joined && n.Facts.Programs["containerd"] != n.Spec.Containerd.Version
}

// ContainerdVersion returns the version that the host will run.
func (n Node) ContainerdVersion() string {
	if n.ReplacesContainerd() {
		return n.Spec.Containerd.Version
	}
	return n.Facts.Programs["containerd"]
}

// Kubernetes returns those of KubernetesPrograms that the host lacks at the cluster's version.
func (n Node) Kubernetes() []Download {
	var downloads []Download
	for _, program := range KubernetesPrograms {
		if version := n.Spec.Kubernetes.Version; n.Facts.Programs[program] != version {
			artifact := release.Kubernetes(n.Spec.Sources.Kubernetes, version, n.Facts.Arch, program)
			downloads = append(downloads, Download{artifact, BinDir, []string{program}})
		}
	}
	return downloads
}

func (n Node) missing(programs ...string) []string {
	return slices.DeleteFunc(programs, func(name string) bool { return n.Facts.Has(name) })
}
