package preflight

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/slipway-k8s/slipway/internal/portcheck"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

var (
	families = []string{"debian", "ubuntu", "rhel", "centos", "fedora", "suse", "opensuse"}
	// kubeadm refuses older kernels from 1.32 on.
	oldestKernel = version.MajorMinor(4, 19)
	// The kubelet refuses cgroup v1 from this version on, unless told otherwise.
	needsCgroup2 = version.MajorMinor(1, 35)

	// A control plane's CPU and memory are kubeadm's own limits.
	controlPlaneMinimum = spec.Resources{CPU: 2, Memory: 1700 << 20, Disk: 5 << 30}
	workerMinimum       = spec.Resources{CPU: 1, Memory: 700 << 20, Disk: 2 << 30}
)

func (j *judge) system(h Host) {
	if len(h.ReadOnly) > 0 {
		j.fault(spec.CheckOS, h.ID(), "Make them writable, or use a conventional distribution.", "cannot write to %s.", strings.Join(h.ReadOnly, ", "))
	}
	if !slices.ContainsFunc(h.Family, func(id string) bool { return slices.Contains(families, id) }) {
		j.fault(spec.CheckOS, h.ID(), "Use one of those, or install iptables yourself and waive os.",
			"runs %s, which is not of the Debian, Red Hat or SUSE family.", cmp.Or(h.OS, "an unknown system"))
	}
	if kernel, err := version.ParseGeneric(h.Kernel); err != nil || !kernel.AtLeast(oldestKernel) {
		j.fault(spec.CheckKernel, h.ID(), "Upgrade it, and reboot.",
			"has the kernel %s, and Kubernetes %s needs %s or later.", h.Kernel, j.cluster.Kubernetes.Version, oldestKernel)
	}
}

func (j *judge) cgroups(h Host) {
	kubelet := struct {
		FailCgroupV1 bool `json:"failCgroupV1"`
	}{version.MustParseGeneric(j.cluster.Kubernetes.Version).AtLeast(needsCgroup2)}
	spec.Overlay(&kubelet, j.cluster.Kubernetes.Kubelet, h.Kubelet)
	if h.Cgroup == 1 && kubelet.FailCgroupV1 {
		j.fault(spec.CheckCgroup, h.ID(), "Boot it with systemd.unified_cgroup_hierarchy=1, or set the kubelet's failCgroupV1 to false.",
			"uses cgroup v1, on which the kubelet of Kubernetes %s does not start.", j.cluster.Kubernetes.Version)
	}
	missing := slices.DeleteFunc([]string{"cpu", "cpuset", "memory", "pids"}, func(name string) bool { return slices.Contains(h.Controllers, name) })
	if len(missing) > 0 {
		j.fault(spec.CheckCgroup, h.ID(), "Enable them on the kernel's command line, as in cgroup_enable=memory, and reboot.",
			"lacks the cgroup controllers %s.", strings.Join(missing, ", "))
	}
}

func (j *judge) resources(h Host) {
	minimum, given, key := workerMinimum, j.cluster.Checks.Minimum.Worker, "worker"
	if h.Role == spec.ControlPlane {
		minimum, given, key = controlPlaneMinimum, j.cluster.Checks.Minimum.ControlPlane, "controlPlane"
	}
	minimum = spec.Resources{CPU: cmp.Or(given.CPU, minimum.CPU), Memory: cmp.Or(given.Memory, minimum.Memory), Disk: cmp.Or(given.Disk, minimum.Disk)}
	j.compare(h.ID(), "has", h.Resources, minimum, key)
}

func (j *judge) compare(host, verb string, has, needs spec.Resources, key string) {
	remedy := fmt.Sprintf("Add more, or lower checks.minimum.%s.", key)
	size := func(b spec.Bytes) string { return humanize.IBytes(uint64(b)) }
	if has.CPU < needs.CPU {
		j.fault(spec.CheckCPU, host, remedy, "%s %d of the %d CPUs that are needed.", verb, has.CPU, needs.CPU)
	}
	if has.Memory < needs.Memory {
		j.fault(spec.CheckMemory, host, remedy, "%s %s of memory, and %s is needed.", verb, size(has.Memory), size(needs.Memory))
	}
	if has.Disk < needs.Disk {
		j.fault(spec.CheckDisk, host, remedy, "%s %s free under /var/lib, and %s is needed.", verb, size(has.Disk), size(needs.Disk))
	}
}

// localPorts are those that Kubernetes takes on a node without other hosts needing them.
var localPorts = []struct {
	number       int
	program      string
	controlPlane bool
}{
	{render.BalancerPort, "haproxy", false}, {10248, "kubelet", false}, {10249, "kube-proxy", false}, {10256, "kube-proxy", false},
	{10257, "kube-controller", true}, {10259, "kube-scheduler", true}, // The kernel cuts names at 15 bytes.
}

// Ports returns the ports that must be free on a host, or be held by what Kubernetes runs there.
func Ports(c *spec.Cluster, role spec.Role) []portcheck.Port {
	ports := portcheck.PortsOf(role, c.Network.Plugin, c.Etcd.External == nil)
	for _, local := range localPorts {
		unused := local.number == render.BalancerPort && c.API.LoadBalancer != ""
		if !unused && (role == spec.ControlPlane || !local.controlPlane) {
			ports = append(ports, portcheck.Port{Number: local.number, Protocol: "tcp"})
		}
	}
	return ports
}

func (j *judge) network(h Host) {
	for _, port := range Ports(j.cluster, h.Role) {
		if holder := h.Holders[port.String()]; holder != "" && !j.mayHold(h, port, holder) {
			j.fault(spec.CheckPortsInUse, h.ID(), "Stop it, or move it to another port.", "has %s in use by %s, and the cluster needs that port.", port, holder)
		}
	}
	if len(h.Registries) > 0 {
		j.fault(spec.CheckSources, h.ID(), "Open the way, or name a mirror in registries. If its containerd has a proxy, or the images already, waive sources.",
			"cannot reach the image registry at %s.", strings.Join(h.Registries, ", nor at "))
	}
	// A node's own pod network is in the pod range.
	if !h.Facts.Joined {
		j.ranges(h, "podCIDR", j.cluster.Network.PodCIDR)
		j.ranges(h, "serviceCIDR", j.cluster.Network.ServiceCIDR)
	}
}

func (j *judge) mayHold(h Host, port portcheck.Port, holder string) bool {
	// Without an owner, even a kubelet is somebody else's.
	if h.Facts.Owner == nil && holder != portcheck.Kernel {
		return false
	}
	for _, local := range localPorts {
		if local.number == port.Number {
			return holder == local.program
		}
	}
	return portcheck.Expected(port, holder, h.Role, j.cluster)
}

func (j *judge) ranges(h Host, key string, ranges spec.Ranges) {
	for _, own := range ranges.Prefixes() {
		// A route that is wider than the range is like the default route: the cluster only takes a corner of it.
		routes := slices.DeleteFunc(slices.Clone(h.Facts.Routes), func(route netip.Prefix) bool { return route.Bits() < own.Bits() })
		networks := append(h.Facts.Networks(), routes...)
		if i := slices.IndexFunc(networks, own.Overlaps); i >= 0 {
			j.fault(spec.CheckRanges, "", fmt.Sprintf("Choose another network.%s, or take that network off the host.", key),
				"network.%s %s overlaps %s, which %s uses.", key, own, networks[i], h.ID())
		}
	}
}
