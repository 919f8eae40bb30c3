package render

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/remote"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	modulesPath       = "/etc/modules-load.d/slipway.conf"
	sysctlPath        = "/etc/sysctl.d/zz-slipway.conf" // after the distributions' 99-sysctl.conf
	bootPath          = ConfigDir + "/boot"
	bootSettingsPath  = ConfigDir + "/boot.settings"
	bootUnitPath      = unitDir + "/" + BootUnit
	kubeletUnitPath   = unitDir + "/" + KubeletUnit
	kubeletDropInPath = kubeletUnitPath + ".d/10-kubeadm.conf" // This name masks the drop-in of a kubeadm package.
)

// System returns the files that set up the kernel, swap and the API's name, now and at every boot.
func (n Node) System() []remote.File {
	sysctls := []string{"net.ipv4.ip_forward = 1", "net.bridge.bridge-nf-call-iptables = 1"}
	if slices.ContainsFunc(n.Self.IPs, netip.Addr.Is6) {
		sysctls = append(sysctls, "net.ipv6.conf.all.forwarding = 1", "net.bridge.bridge-nf-call-ip6tables = 1")
	}
	return []remote.File{
		lines(modulesPath, "overlay", "br_netfilter"),
		lines(sysctlPath, sysctls...),
		lines(bootSettingsPath,
			fmt.Sprintf("endpoint='127.0.0.1 %s'", Endpoint(n.Spec.Name)),
			fmt.Sprintf("keep_swap=%t", n.keepsSwap())),
		static("boot.sh", bootPath, 0o755),
		static(BootUnit, bootUnitPath, 0o644),
	}
}

// keepsSwap follows the kubelet's failSwapOn, which the host's own settings override.
func (n Node) keepsSwap() bool {
	var kubelet struct {
		FailSwapOn *bool `json:"failSwapOn"` // A null brings back the default, which is true.
	}
	spec.Overlay(&kubelet, n.Spec.Kubernetes.Kubelet, n.Host().Kubelet)
	return kubelet.FailSwapOn != nil && !*kubelet.FailSwapOn
}

// Kubelet returns the kubelet's systemd unit.
func (n Node) Kubelet() []remote.File {
	return []remote.File{
		static(KubeletUnit, kubeletUnitPath, 0o644),
		static("kubelet-kubeadm.conf", kubeletDropInPath, 0o644),
	}
}
