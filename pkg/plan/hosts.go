package plan

import (
	"fmt"
	"strings"

	"github.com/slipway-k8s/slipway/internal/release"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// checkHosts refuses hosts that belong to somebody else, or that Slipway cannot drive.
func (p *planner) checkHosts() {
	if err := Supports(p.Spec); err != nil {
		p.refuse("%v", err)
	}
	line, err := release.For(p.Spec.Kubernetes.Version)
	if err != nil {
		p.refuse("%v", err)
		return
	}
	machines := map[string]string{}
	for host, facts := range p.observed {
		p.check("remains", func() { p.checkOwner(host, facts) })
		switch {
		case facts.Arch != "amd64" && facts.Arch != "arm64":
			p.refuse("%s has the architecture %s. Use amd64 or arm64 hosts.", host.ID(), facts.Arch)
		case !facts.Systemd:
			p.refuse("%s does not run systemd, which Slipway needs.", host.ID())
		case !facts.Has("ip"):
			p.refuse("%s has no ip command. Install iproute2 on it.", host.ID())
		case facts.Containerd.Own && !line.Suits(facts.Programs["containerd"]):
			p.refuse("%s has its own containerd %s, and Kubernetes %s needs %s or later. Upgrade it, or remove it and Slipway installs one.",
				host.ID(), facts.Programs["containerd"], p.Spec.Kubernetes.Version, line.OldestContainerd)
		}
		// Clones share a machine ID, but not their addresses too.
		machine := fmt.Sprint(facts.MachineID, facts.Addresses)
		if twin, seen := machines[machine]; seen {
			p.refuse("%s and %s are the same machine. List it once.", twin, host.ID())
		}
		machines[machine] = host.ID()
	}
}

func (p *planner) checkOwner(host spec.Host, facts *node.Facts) {
	switch owner := facts.Owner; {
	case owner == nil && len(facts.Remains) > 0:
		p.refuse("%s belongs to another cluster, or has the remains of one: %s. Take it out of the file, or wipe it with kubeadm reset.",
			host.ID(), strings.Join(facts.Remains, ", "))
	case owner == nil:
	case owner.Store != p.Store:
		p.refuse("%s belongs to the cluster %q, which another Slipway store manages. Take it out of the file, or reset that cluster "+
			"from there. If that store is lost, run kubeadm reset on the host and delete %s/owner.", host.ID(), owner.Cluster, remote.StateDir)
	case owner.Cluster != p.Spec.Name:
		p.refuse("%s belongs to the cluster %q. Take it out of the file, or destroy that whole cluster with: slipway reset %[2]s\n"+
			"If that cluster no longer lists it, run kubeadm reset on the host and delete %s/owner.", host.ID(), owner.Cluster, remote.StateDir)
	case facts.CA != "" && facts.CA != p.Record.CA:
		p.refuse("%s belongs to an earlier cluster named %q, whose reset did not reach it. Wipe it with kubeadm reset.",
			host.ID(), owner.Cluster)
	}
}
