package preflight

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

const (
	// Nodes issue each other certificates, which are valid from five minutes ago, and leases, which last seconds.
	maxSkewBetweenHosts = 5 * time.Second
	// The worker only dates join tokens, which last 15 minutes.
	maxSkewToWorker = 5 * time.Minute
)

func (j *judge) totals() {
	minimum := j.cluster.Checks.Minimum.Total
	if minimum == (spec.Resources{}) {
		return
	}
	if len(j.hosts) < len(j.cluster.Hosts) {
		j.Notes = append(j.Notes, "The cluster's totals were not checked, since some hosts were not measured.")
		return
	}
	var total spec.Resources
	for _, h := range j.hosts {
		total = spec.Resources{CPU: total.CPU + h.CPU, Memory: total.Memory + h.Memory, Disk: total.Disk + h.Disk}
	}
	j.compare("", "All hosts together have", total, minimum, "total")
}

// clocks compares each host with the median one, and blames a host only for what cannot be the network's delay.
func (j *judge) clocks() {
	if len(j.hosts) == 0 {
		return
	}
	// Of two middle hosts, the one nearer to the worker is more likely right.
	sorted := slices.SortedFunc(slices.Values(j.hosts), func(a, b Host) int { return cmp.Compare(a.Skew, b.Skew) })
	median := sorted[len(sorted)/2]
	if other := sorted[(len(sorted)-1)/2]; other.Skew.Abs() < median.Skew.Abs() {
		median = other
	}
	const remedy = "Set the clock, and keep it right with chrony or systemd-timesyncd."
	if median.Skew.Abs()-median.Doubt > maxSkewToWorker {
		j.fault(spec.CheckClock, "", remedy, "The hosts' clocks are %s the clock of the machine that runs Slipway.", offset(median.Skew))
	}
	for _, h := range j.hosts {
		if skew := h.Skew - median.Skew; skew.Abs()-h.Doubt-median.Doubt > maxSkewBetweenHosts {
			j.fault(spec.CheckClock, h.ID(), remedy, "has a clock that is %s that of %s.", offset(skew), median.ID())
		}
	}
}

func offset(skew time.Duration) string {
	if skew < 0 {
		return skew.Abs().Round(time.Second).String() + " behind"
	}
	return skew.Round(time.Second).String() + " ahead of"
}

// twins finds hosts that were cloned from one image. Duplicate names are for the planner to refuse.
func (j *judge) twins() {
	j.unique(spec.CheckMachineID, "machine ID", "On all but one, delete /etc/machine-id, run systemd-machine-id-setup, and reboot.",
		func(h Host) string { return h.Facts.MachineID })
	// Bridges and tunnels have equal addresses on many hosts, and do no harm.
	j.unique(spec.CheckMAC, "MAC address", "Give each network device its own.", func(h Host) string {
		if len(h.Member.IPs) == 0 {
			return ""
		}
		address, _ := h.Facts.Lookup(h.Member.IPs[0])
		if strings.Count(address.MAC, ":") != 5 || address.MAC == "00:00:00:00:00:00" {
			return ""
		}
		return address.MAC
	})
}

func (j *judge) unique(check spec.Check, what, remedy string, value func(Host) string) {
	var order []string
	owners := map[string][]string{}
	for _, h := range j.hosts {
		if v := value(h); v != "" {
			if owners[v] = append(owners[v], h.ID()); len(owners[v]) == 2 {
				order = append(order, v)
			}
		}
	}
	for _, v := range order {
		j.fault(check, "", remedy, "%s have the same %s, %s.", strings.Join(owners[v], " and "), what, v)
		j.Faults[len(j.Faults)-1].Among = owners[v]
	}
}
