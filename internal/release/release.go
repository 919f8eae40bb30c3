// Package release knows which Kubernetes versions Slipway supports, and what goes with each.
package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// HAProxy is the default image of each node's API balancer, from a long-term series.
const HAProxy = "docker.io/library/haproxy:3.2.4-alpine"

// Line is one minor version of Kubernetes.
type Line struct {
	Minor uint
	// Etcd and Pause are kubeadm's defaults. Patch releases of kubeadm may bring a newer etcd.
	Etcd, Pause string
	// OldestContainerd is the oldest series that containerd's support table lists for this version.
	OldestContainerd string
	// Containerd is installed on hosts that have none, with the runc and CNI plugins it was released with.
	Containerd, Runc, CNIPlugins string
}

var lines = []Line{
	{32, "3.5.16-0", "3.10", "1.6", "2.0.11", "1.3.6", "1.5.1"},
	{33, "3.5.21-0", "3.10", "1.6", "2.0.11", "1.3.6", "1.5.1"},
	{34, "3.6.5-0", "3.10.1", "1.6", "2.0.11", "1.3.6", "1.5.1"},
	{35, "3.6.6-0", "3.10.1", "1.7", "2.2.7", "1.3.6", "1.9.0"},
	{36, "3.6.8-0", "3.10.2", "2.2", "2.3.4", "1.4.3", "1.9.1"},
	{37, "3.7.0-0", "3.10.2", "2.3", "2.3.4", "1.4.3", "1.9.1"},
}

// For returns the line that a full Kubernetes version belongs to.
func For(kubernetes string) (Line, error) {
	v, err := version.ParseSemantic(kubernetes)
	if err != nil {
		return Line{}, fmt.Errorf("%q is not a full version such as 1.34.3", kubernetes)
	}
	for _, line := range lines {
		if v.Major() == 1 && v.Minor() == line.Minor {
			return line, nil
		}
	}
	return Line{}, fmt.Errorf("version %s is not supported: choose one from 1.%d to 1.%d",
		kubernetes, lines[0].Minor, lines[len(lines)-1].Minor)
}

// Suits reports whether a containerd version, as distributions spell it too, can run this Kubernetes.
func (l Line) Suits(containerd string) bool {
	v, err := version.ParseGeneric(containerd)
	return err == nil && v.AtLeast(version.MustParseGeneric(l.OldestContainerd))
}
