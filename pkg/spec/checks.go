package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Checks adjusts the host check and the port check.
type Checks struct {
	// Waive lists checks whose faults are reported but stop nothing.
	Waive   []Check    `json:"waive,omitempty"`
	Minimum Minimums   `json:"minimum,omitzero"`
	Ports   []PortRule `json:"ports,omitempty"`
}

// Check names a check.
type Check string

// The checks that can be waived.
const (
	CheckOS          Check = "os"
	CheckKernel      Check = "kernel"
	CheckCgroup      Check = "cgroup"
	CheckCPU         Check = "cpu"
	CheckMemory      Check = "memory"
	CheckDisk        Check = "disk"
	CheckClock       Check = "clock"
	CheckMachineID   Check = "machine-id"
	CheckMAC         Check = "mac"
	CheckPortsInUse  Check = "ports-in-use"
	CheckRanges      Check = "ranges"
	CheckSources     Check = "sources"
	CheckPaths       Check = "paths"
	CheckOperatorAPI Check = "operator-api"
	CheckMTU         Check = "mtu"
)

// Waivable returns the checks that can be waived.
func Waivable() []Check {
	return []Check{
		CheckOS, CheckKernel, CheckCgroup, CheckCPU, CheckMemory, CheckDisk, CheckClock, CheckMachineID, CheckMAC,
		CheckPortsInUse, CheckRanges, CheckSources, CheckPaths, CheckOperatorAPI, CheckMTU,
	}
}

// Minimums are what each host of a role must have, and what all hosts must have together.
type Minimums struct {
	ControlPlane Resources `json:"controlPlane,omitzero"`
	Worker       Resources `json:"worker,omitzero"`
	Total        Resources `json:"total,omitzero"`
}

// Resources are CPUs, memory, and free disk space. Zero stands for the default.
type Resources struct {
	CPU    int   `json:"cpu,omitempty"`
	Memory Bytes `json:"memory,omitempty"`
	Disk   Bytes `json:"disk,omitempty"`
}

// Bytes is written as Kubernetes writes quantities, such as 4Gi.
type Bytes int64

// ParseQuantity alone would compute any exponent, however large.
var amount = regexp.MustCompile(`^(\d{1,18}|\d{1,6}(\.\d{1,3})?(Ki|k|[MGT]i?))$`)

func (b *Bytes) decode(at *place) {
	text, _ := at.text("an amount such as 4Gi")
	const least = 1 << 20
	if !amount.MatchString(text) {
		at.fault("%s is not an amount such as 4Gi or 500M", quote(text))
	} else if q := resource.MustParse(text); q.Value() < least {
		at.fault("%s is less than 1Mi; add a unit, as in 4Gi", quote(text))
	} else {
		*b = Bytes(q.Value())
	}
}

// PortRule is a path that must be open, besides those that Kubernetes and the network plugin need.
type PortRule struct {
	Port int `json:"port"`
	// Protocol is tcp or udp.
	Protocol string `json:"protocol"`
	// From and To are a role, "all", or a host's ID.
	From string `json:"from"`
	To   string `json:"to"`
}

// AllHosts is the PortRule.From or To that means every host.
const AllHosts = "all"

// kubeadmChecks names kubeadm's own check for those that it repeats.
var kubeadmChecks = map[Check]string{CheckCPU: "NumCPU", CheckMemory: "Mem", CheckKernel: "SystemVerification", CheckCgroup: "SystemVerification"}

// Waives reports whether a check is waived, by its own name or by kubeadm's.
func (c *Cluster) Waives(check Check) bool {
	theirs := kubeadmChecks[check]
	return slices.Contains(c.Checks.Waive, check) ||
		(check != CheckCgroup && slices.ContainsFunc(c.Kubernetes.IgnorePreflightErrors, func(name string) bool { return strings.EqualFold(name, theirs) }))
}

// IgnoredByKubeadm returns the checks that kubeadm must ignore, so that it does not refuse what was waived.
func (c *Cluster) IgnoredByKubeadm() []string {
	ignored := slices.Clone(c.Kubernetes.IgnorePreflightErrors)
	for _, check := range c.Checks.Waive {
		// kubeadm refuses a list that has other names beside "all".
		if theirs := kubeadmChecks[check]; theirs != "" && !slices.Contains(ignored, theirs) && !slices.Contains(ignored, "all") {
			ignored = append(ignored, theirs)
		}
	}
	return ignored
}

func (c *Checks) complete(at *place, hosts []Host) {
	for i := range c.Waive {
		c.Waive[i] = choose(at.key("waive").index(i), c.Waive[i], Waivable()...)
	}
	for key, r := range map[string]Resources{"controlPlane": c.Minimum.ControlPlane, "worker": c.Minimum.Worker, "total": c.Minimum.Total} {
		if r.CPU < 0 {
			at.key("minimum").key(key).key("cpu").fault("must not be negative")
		}
	}
	for i := range c.Ports {
		rule, at := &c.Ports[i], at.key("ports").index(i)
		if rule.Port < 1 || rule.Port > 65535 {
			at.key("port").fault("must be a port from 1 to 65535")
		}
		rule.Protocol = choose(at.key("protocol"), cmp.Or(rule.Protocol, "tcp"), "tcp", "udp")
		rule.From, rule.To = chooseHosts(at.key("from"), rule.From, hosts), chooseHosts(at.key("to"), rule.To, hosts)
	}
}

func chooseHosts(at *place, word string, hosts []Host) string {
	word = strings.ToLower(cmp.Or(word, AllHosts))
	if !slices.Contains([]string{AllHosts, string(ControlPlane), string(Worker)}, word) &&
		!slices.ContainsFunc(hosts, func(h Host) bool { return h.ID() == word }) {
		at.fault("%s is neither all, control-plane, worker nor a host in this file", quote(word))
	}
	return word
}
