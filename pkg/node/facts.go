// Package node describes hosts: what was observed on one, and its place in a cluster.
package node

import (
	"net/netip"
	"slices"
)

// Facts is what was observed on a host. It may hold secrets from the host's containerd configuration.
type Facts struct {
	Hostname  string `json:"hostname"`
	MachineID string `json:"machineID"`
	// Arch is amd64 or arm64, or else what uname prints.
	Arch string `json:"arch"`
	// Systemd reports whether systemd is running.
	Systemd bool `json:"systemd"`

	Addresses []Address `json:"addresses"`
	// Resolved is what the host's SSH address resolves to on the host itself.
	Resolved []netip.Addr `json:"resolved,omitempty"`
	// Routes are the destinations of the host's own routes, but for the default ones.
	Routes []netip.Prefix `json:"routes,omitempty"`
	// DefaultDevices are the devices of the default routes, the best first.
	DefaultDevices []string `json:"defaultDevices,omitempty"`

	// Owner is nil on a host that no Slipway cluster has claimed.
	Owner *Owner `json:"owner,omitempty"`
	// Remains lists paths that only a member of some Kubernetes cluster has.
	Remains []string `json:"remains,omitempty"`
	// Joined reports that the kubelet has all that kubeadm gives it, and ControlPlane that the static pods have.
	Joined       bool `json:"joined"`
	ControlPlane bool `json:"controlPlane"`
	EtcdData     bool `json:"etcdData"`
	// CA is the SHA-256 of the host's cluster CA certificate, if it has one.
	CA string `json:"ca,omitempty"`
	// InitDigest identifies the settings with which "kubeadm init" last succeeded here.
	InitDigest string `json:"initDigest,omitempty"`
	// RootKubeconfig reports that root has a copy of the current admin.conf.
	RootKubeconfig bool `json:"rootKubeconfig"`

	// Programs holds the version of each program that was found; it is "" where the version does not matter.
	Programs map[string]string `json:"programs"`
	// Units holds the systemd units that are both enabled and active.
	Units []string `json:"units,omitempty"`
	// Stamps holds the remote.File.Stamp of each managed file that exists.
	Stamps map[string]string `json:"stamps"`
	// Tuned reports that the kernel's settings, swap and /etc/hosts are as the boot script leaves them.
	Tuned bool `json:"tuned"`

	Containerd Containerd `json:"containerd"`
}

// Address is an address on one of the host's devices, with the length of its subnet's mask.
type Address struct {
	Device string       `json:"device"`
	Prefix netip.Prefix `json:"prefix"`
	MTU    int          `json:"mtu"`
	MAC    string       `json:"mac,omitempty"`
}

// Owner is the cluster that has claimed a host.
type Owner struct {
	Store   string `json:"store"`
	Cluster string `json:"cluster"`
}

// Containerd describes the host's container runtime.
type Containerd struct {
	// Own reports that the host has a containerd that Slipway did not install.
	Own bool `json:"own"`
	// Config is the host's own config.toml, from before Slipway wrote one.
	Config string `json:"config,omitempty"`
}

// Has reports whether all the programs were found.
func (f *Facts) Has(programs ...string) bool {
	return !slices.ContainsFunc(programs, func(name string) bool {
		_, found := f.Programs[name]
		return !found
	})
}

// Runs reports whether a systemd unit is enabled and active.
func (f *Facts) Runs(unit string) bool { return slices.Contains(f.Units, unit) }

// Networks returns the subnets that the host is on.
func (f *Facts) Networks() []netip.Prefix {
	networks := make([]netip.Prefix, len(f.Addresses))
	for i, address := range f.Addresses {
		networks[i] = address.Prefix.Masked()
	}
	return networks
}

// Lookup finds ip among the host's addresses.
func (f *Facts) Lookup(ip netip.Addr) (Address, bool) {
	i := slices.IndexFunc(f.Addresses, func(a Address) bool { return a.Prefix.Addr() == ip })
	if i < 0 {
		return Address{}, false
	}
	return f.Addresses[i], true
}
