package plan

import (
	"bytes"
	"reflect"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// checkChanges refuses edits that would not reach the running cluster, rather than ignore them.
// While a cluster has not yet worked, running "kubeadm init" again can still correct most settings.
func (p *planner) checkChanges() {
	old, now := p.Record.Spec, p.Spec
	if old == nil {
		return
	}
	founded, created := p.Record.Phase.HoldsData(), p.Record.Phase == node.Created
	joined := created || len(p.Nodes) > 1
	oldKubelet := map[string]spec.Settings{}
	for _, host := range old.Hosts {
		oldKubelet[host.ID()] = host.Kubelet
	}
	for n := range p.nodes {
		founded = founded || n.Facts.EtcdData
		if !n.Facts.Joined || (!created && n.Self.Name == n.FirstControlPlane().Name) {
			continue
		}
		joined = true
		if was, listed := oldKubelet[n.Self.Host]; listed && !bytes.Equal(was, n.Host().Kubelet) {
			p.refuse("%s: its kubelet settings cannot change once it has joined. Put them back.", n.Self.Host)
		}
		if version := n.Facts.Programs["kubelet"]; version != "" && version != old.Kubernetes.Version {
			p.refuse("%s runs kubelet %s, not the cluster's %s, and Slipway will not swap it. Put that version back, or use --exclude %[1]s.",
				n.Self.Host, version, old.Kubernetes.Version)
		}
	}

	// The balancer's image is not kubeadm's, and can change.
	oldImages := old.Images
	oldImages.HAProxy = now.Images.HAProxy
	for _, setting := range []struct {
		key      string
		fixed    bool
		old, now any
	}{
		{"kubernetes.version", founded, old.Kubernetes.Version, now.Kubernetes.Version},
		{"api.loadBalancer", founded, old.API, now.API},
		{"network.plugin", founded, old.Network.Plugin, now.Network.Plugin},
		{"network.podCIDR", founded, old.Network.PodCIDR.Prefixes(), now.Network.PodCIDR.Prefixes()},
		{"network.serviceCIDR", founded, old.Network.ServiceCIDR.Prefixes(), now.Network.ServiceCIDR.Prefixes()},
		{"network.dnsDomain", founded, old.Network.DNSDomain, now.Network.DNSDomain},
		{"kubernetes.extraSANs", joined, old.Kubernetes.ExtraSANs, now.Kubernetes.ExtraSANs},
		{"kubernetes.kubeadm", joined, old.Kubernetes.Kubeadm, now.Kubernetes.Kubeadm},
		{"kubernetes.kubelet", joined, old.Kubernetes.Kubelet, now.Kubernetes.Kubelet},
		{"kubernetes.patches", joined, old.Kubernetes.Patches, now.Kubernetes.Patches},
		{"images", joined, oldImages, now.Images},
		{"kubernetes.kubeProxy", created, old.Kubernetes.KubeProxy, now.Kubernetes.KubeProxy},
	} {
		if setting.fixed && !reflect.DeepEqual(setting.old, setting.now) {
			p.refuse("%s cannot change on a cluster that exists. Put it back, or start over with: slipway reset %s", setting.key, now.Name)
		}
	}
}
