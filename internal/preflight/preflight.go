// Package preflight judges whether hosts are fit for a cluster. It is pure: measuring is up to its caller.
package preflight

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Measurements is what the check needs to know about a host, beyond its facts.
type Measurements struct {
	// OS is the distribution's name, and Family its ID and those that it is like.
	OS     string
	Family []string
	// ReadOnly lists the directories that Slipway must write to and cannot.
	ReadOnly []string
	Kernel   string
	// Cgroup is 1 or 2.
	Cgroup      int
	Controllers []string
	spec.Resources
	// Skew is how far the host's clock is ahead of the worker's, give or take Doubt.
	Skew, Doubt time.Duration
	// Holders names the program that has each port, such as "6443/tcp", of those that the node needs.
	Holders map[string]string
	// Registries says, for each image registry that the host cannot reach, where it has tried.
	Registries []string
}

// Host is a host that has answered.
type Host struct {
	spec.Host
	Facts *node.Facts
	// Member is zero if the planner cannot place the host.
	Member node.Member
	Measurements
}

// Fault is one thing that is wrong. It is the cluster's if it has no Host.
type Fault struct {
	Check spec.Check `json:"check"`
	Host  string     `json:"host,omitempty"`
	// Among has the hosts between which a fault of the cluster lies, if it is only some.
	Among  []string `json:"among,omitempty"`
	Text   string   `json:"text"`
	Remedy string   `json:"remedy,omitempty"`
	Waived bool     `json:"waived,omitempty"`
}

// Concerns reports whether the fault has to do with any of the hosts.
func (f Fault) Concerns(hosts []string) bool {
	if f.Host == "" && len(f.Among) == 0 {
		return true
	}
	return slices.ContainsFunc(hosts, func(host string) bool { return host == f.Host || slices.Contains(f.Among, host) })
}

func (f Fault) String() string {
	label := string(f.Check)
	if f.Waived {
		label += ", waived"
	}
	return strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf("[%s] %s\n%s", label, f.Text, f.Remedy)), "\n", "\n    ")
}

// Summary describes a host in a report.
type Summary struct {
	Host   string `json:"host"`
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	Kernel string `json:"kernel"`
	Cgroup int    `json:"cgroup"`
	spec.Resources
}

// Report is the result of a host check.
type Report struct {
	// Passed reports that every fault, if any, is waived.
	Passed bool      `json:"passed"`
	Faults []Fault   `json:"faults"`
	Notes  []string  `json:"notes"`
	Hosts  []Summary `json:"hosts"`
}

// Judge checks hosts, and reports what it finds together with faults that are known already.
func Judge(c *spec.Cluster, hosts []Host, known []Fault) *Report {
	j := &judge{cluster: c, hosts: hosts, Report: Report{Faults: append([]Fault{}, known...), Notes: []string{}, Hosts: []Summary{}}}
	for _, h := range hosts {
		j.Hosts = append(j.Hosts, Summary{Host: h.ID(), OS: h.OS, Arch: h.Facts.Arch, Kernel: h.Kernel, Cgroup: h.Cgroup, Resources: h.Resources})
		j.system(h)
		j.cgroups(h)
		j.resources(h)
		j.network(h)
	}
	j.totals()
	j.clocks()
	j.twins()
	for i, f := range j.Faults {
		j.Faults[i].Waived = c.Waives(f.Check)
	}
	j.Passed = !slices.ContainsFunc(j.Faults, func(f Fault) bool { return !f.Waived })
	return &j.Report
}

type judge struct {
	Report
	cluster *spec.Cluster
	hosts   []Host
}

// fault records a fault of a host, whose ID begins the text, or of the cluster.
func (j *judge) fault(check spec.Check, host, remedy, format string, args ...any) {
	j.Faults = append(j.Faults, Fault{Check: check, Host: host, Text: strings.TrimSpace(host + " " + fmt.Sprintf(format, args...)), Remedy: remedy})
}
