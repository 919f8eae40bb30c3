// Package spec reads the cluster file: strict parsing, defaults and validation.
package spec

import (
	"encoding/json"
	"net/netip"
)

// Cluster is a cluster file with its defaults filled in. The JSON names are the file's keys.
type Cluster struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Name       string            `json:"name"`
	Labels     map[string]string `json:"labels,omitempty"`
	Kubernetes Kubernetes        `json:"kubernetes"`
	API        API               `json:"api,omitzero"`
	SSH        SSH               `json:"ssh"`
	Hosts      []Host            `json:"hosts"`
	Network    Network           `json:"network"`
	Containerd Containerd        `json:"containerd"`
	Sources    Sources           `json:"sources"`
	Images     Images            `json:"images"`
	Registries []Registry        `json:"registries,omitempty"`
	Etcd       Etcd              `json:"etcd,omitzero"`
	Checks     Checks            `json:"checks,omitzero"`

	// origin lets Submit point at lines. It is nil in a Cluster that did not come from Parse.
	origin *place
}

// Kubernetes chooses the version and passes settings on to kubeadm.
type Kubernetes struct {
	// Version is a full version with no leading "v".
	Version string `json:"version"`
	// ScheduleOnControlPlanes is left nil by the defaults; see Cluster.SchedulesOnControlPlanes.
	ScheduleOnControlPlanes *bool    `json:"scheduleOnControlPlanes,omitempty"`
	ExtraSANs               []string `json:"extraSANs,omitempty"`
	// Kubeadm, Kubelet and KubeProxy are merged over the ClusterConfiguration, KubeletConfiguration
	// and KubeProxyConfiguration that Slipway writes.
	Kubeadm               Settings `json:"kubeadm,omitempty"`
	Kubelet               Settings `json:"kubelet,omitempty"`
	KubeProxy             Settings `json:"kubeProxy,omitempty"`
	Patches               []Patch  `json:"patches,omitempty"`
	IgnorePreflightErrors []string `json:"ignorePreflightErrors,omitempty"`
}

// API says how nodes reach the API servers. By default, each runs a balancer of its own.
type API struct {
	// LoadBalancer is the host and port of one that the user runs instead.
	LoadBalancer string `json:"loadBalancer,omitempty"`
}

// Settings is JSON that belongs to another program, which Slipway hands on without knowing its keys.
type Settings = json.RawMessage

// Patch is one of kubeadm's patches.
type Patch struct {
	// Target is etcd, kube-apiserver, kube-controller-manager, kube-scheduler, kubeletconfiguration
	// or corednsdeployment.
	Target string `json:"target"`
	// Type is strategic (the default), merge or json.
	Type  string   `json:"type"`
	Patch Settings `json:"patch"`
}

// SSH says how to log in. A host's block overrides the cluster's, key by key.
type SSH struct {
	Login
	// SudoPassword defaults to Password.
	SudoPassword *Secret  `json:"sudoPassword,omitempty"`
	Bastion      *Bastion `json:"bastion,omitempty"`
}

// Login is what hosts and bastions have in common.
type Login struct {
	User       string  `json:"user,omitempty"`
	Port       int     `json:"port,omitempty"`
	KeyFile    string  `json:"keyFile,omitempty"`
	Passphrase *Secret `json:"passphrase,omitempty"`
	Agent      *bool   `json:"agent,omitempty"`
	Password   *Secret `json:"password,omitempty"`
}

// Bastion is a jump host.
type Bastion struct {
	Address string `json:"address"`
	HostKey string `json:"hostKey,omitempty"`
	Login
}

// Secret says where a secret is: in a file, or in an environment variable.
type Secret struct {
	File string `json:"file,omitempty"`
	Env  string `json:"env,omitempty"`
}

// Role is what a host does in the cluster.
type Role string

// The roles.
const (
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// Host is one machine.
type Host struct {
	// Address is the IP address or DNS name that SSH connects to.
	Address string `json:"address"`
	// InternalAddress is what other nodes reach the host on: at most one address of each IP family.
	InternalAddress Addresses `json:"internalAddress,omitempty"`
	// Name is the node's name. When it is empty, the machine's hostname in lower case is used.
	Name    string            `json:"name,omitempty"`
	Role    Role              `json:"role"`
	Labels  map[string]string `json:"labels,omitempty"`
	Taints  []Taint           `json:"taints,omitempty"`
	Kubelet Settings          `json:"kubelet,omitempty"`
	HostKey string            `json:"hostKey,omitempty"`
	// SSH is complete once the defaults are filled in.
	SSH SSH `json:"ssh"`
}

// Addresses is written as one address, a list, or a comma-separated string.
type Addresses []netip.Addr

// Taint is written as a mapping, or as kubectl's key=value:Effect.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Plugin names a network plugin.
type Plugin string

// The network plugins.
const (
	Bridge   Plugin = "bridge"
	Flannel  Plugin = "flannel"
	Calico   Plugin = "calico"
	Canal    Plugin = "canal"
	Cilium   Plugin = "cilium"
	Weave    Plugin = "weave"
	ACI      Plugin = "aci"
	NoPlugin Plugin = "none"
)

// Network describes the pod network and the Services.
type Network struct {
	Plugin      Plugin `json:"plugin"`
	PodCIDR     Ranges `json:"podCIDR"`
	ServiceCIDR Ranges `json:"serviceCIDR"`
	DNSDomain   string `json:"dnsDomain"`
}

// Ranges holds at most one range of each IP family, the primary family first. It is written as one
// range, a list, or a comma-separated string.
type Ranges []Range

// Range is a range of addresses. One that the allocator chooses has no CIDR until Cluster.WithRanges gives it one.
type Range struct {
	CIDR netip.Prefix `json:"cidr,omitzero"`
	// Pool and Size draw a range with that prefix length from a pool.
	Pool string `json:"pool,omitempty"`
	Size int    `json:"size,omitempty"`
	// MaxServices carves a Service range from the end of the pod range.
	MaxServices int `json:"maxServices,omitempty"`
}

// Containerd chooses the runtime for hosts that have none, and configures it on all hosts.
type Containerd struct {
	Version           string `json:"version"`
	RuncVersion       string `json:"runcVersion"`
	CNIPluginsVersion string `json:"cniPluginsVersion"`
	// Config is TOML, merged over what Slipway writes. It states its own format version.
	Config string `json:"config,omitempty"`
}

// Sources are the base URLs of the release sites, or of mirrors laid out like them.
type Sources struct {
	Kubernetes string `json:"kubernetes"`
	Containerd string `json:"containerd"`
	Runc       string `json:"runc"`
	CNIPlugins string `json:"cniPlugins"`
}

// Images says where the cluster's own images come from. Single images are full references with a tag.
type Images struct {
	Registry string `json:"registry"`
	Etcd     string `json:"etcd,omitempty"`
	CoreDNS  string `json:"coreDNS,omitempty"`
	Pause    string `json:"pause,omitempty"`
	HAProxy  string `json:"haproxy"`
}

// Registry tells containerd how to reach one image registry.
type Registry struct {
	// Name is the registry as images name it, such as docker.io or registry.example.com:5000.
	Name string `json:"name"`
	// Mirrors are URLs, tried in order before the registry itself.
	Mirrors []string `json:"mirrors"`
}
