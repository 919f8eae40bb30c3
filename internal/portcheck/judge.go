package portcheck

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/spec"
)

// Result is what became of a path.
type Result string

// The results.
const (
	Open     Result = "open"
	Refused  Result = "refused"
	TimedOut Result = "timeout"
	NoRoute  Result = "no-route"
	// Held is a port that some other program has.
	Held     Result = "held"
	Untested Result = "untested"
)

// Listening is what a host has made of one Listener.
type Listening struct {
	Port
	// Ours says that the round's own listener has the port, or that a packet counter watches it.
	Ours bool
	// Holder is the program that already had the port.
	Holder string
}

// Sent is what the sender saw of one Probe.
type Sent struct {
	Index  int
	Result Result
	Detail string
	// RouteMTU is set if the sender knows of a smaller MTU on the way than its device's.
	RouteMTU int
}

// Evidence is what one host has reported in a round. In JSON, one stage's part can be read over another's.
type Evidence struct {
	Listening []Listening `json:",omitempty"`
	Sent      []Sent      `json:",omitempty"`
	// Received are the tokens that arrived, and Lasted says that the listeners were there to the end.
	Received []string `json:",omitempty"`
	Lasted   bool     `json:",omitempty"`
	// Fault says why a stage failed on the host.
	Fault string `json:",omitempty"`
}

// Outcome is a path and what became of it.
type Outcome struct {
	Path
	Result Result `json:"result"`
	Detail string `json:"detail,omitempty"`
}

// Narrow is a path that does not carry packets of the size that the pod network sends.
type Narrow struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Address string `json:"address"`
	Needs   int    `json:"needs"`
	// Carries is the largest size that was seen to arrive, or 0 if none was that large.
	Carries int `json:"carries"`
}

// Report is the result of a port check.
type Report struct {
	// Passed reports that every path was open, but for those whose check is waived.
	Passed bool `json:"passed"`
	// Failures are the paths that were not seen to be open.
	Failures []Outcome `json:"failures"`
	MTU      []Narrow  `json:"mtu"`
	Causes   []Cause   `json:"causes"`
	Notes    []string  `json:"notes"`
	Hosts    []string  `json:"hosts"`
	Paths    []Outcome `json:"paths"`
}

// Judge makes a report from each host's evidence, which is keyed by name.
func (r *Round) Judge(c *spec.Cluster, evidence map[string]Evidence) *Report {
	report := &Report{Failures: []Outcome{}, MTU: []Narrow{}, Notes: append([]string{}, r.Notes...), Hosts: r.Hosts, Paths: []Outcome{}}
	j := judge{Round: r, cluster: c, evidence: evidence, probes: map[int]Probe{}, sent: map[int]Sent{}, arrived: map[string]bool{}}
	for name, task := range r.Tasks {
		for _, probe := range task.Probes {
			j.probes[probe.Index] = probe
		}
		for _, sent := range evidence[name].Sent {
			j.sent[sent.Index] = sent
		}
		for _, token := range evidence[name].Received {
			j.arrived[name+" "+token] = true
		}
	}

	unmeasured := 0
	for i, path := range r.Paths {
		outcome := Outcome{Path: path}
		outcome.Result, outcome.Detail = j.result(i)
		if outcome.Result == Open && path.MTU > 0 {
			if carries := j.carries(i); carries < path.MTU {
				report.MTU = append(report.MTU, Narrow{From: path.From, To: path.To, Address: path.Address, Needs: path.MTU, Carries: carries})
			}
		}
		switch {
		case path.Gauge && outcome.Result != Open:
			unmeasured++
		case path.Gauge:
		case outcome.Result != Open:
			report.Failures = append(report.Failures, outcome)
			fallthrough
		default:
			report.Paths = append(report.Paths, outcome)
		}
	}
	if unmeasured > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("The MTU of %d paths was not measured. That takes %s, which the cluster itself does not need.", unmeasured, gauge.Port))
	}
	report.Causes = causes(report, c)
	report.Passed = !slices.ContainsFunc(report.Causes, func(cause Cause) bool { return !cause.Waived })
	return report
}

type judge struct {
	*Round
	cluster  *spec.Cluster
	evidence map[string]Evidence
	probes   map[int]Probe
	sent     map[int]Sent
	arrived  map[string]bool
}

func (j *judge) result(index int) (Result, string) {
	path := j.Paths[index]
	for _, name := range []string{path.From, path.To} {
		if why := cmp.Or(j.Faults[name], j.evidence[name].Fault); why != "" {
			return Untested, why
		}
	}
	sent, probed := j.sent[index]
	if !probed {
		return Untested, path.From + " did not report on this probe."
	}
	target := j.Tasks[path.To]
	if target == nil {
		return sent.Result, sent.Detail
	}

	evidence := j.evidence[path.To]
	i := slices.IndexFunc(evidence.Listening, func(l Listening) bool { return l.Port == path.Port })
	if i < 0 {
		return Untested, fmt.Sprintf("%s did not report on its listener.", path.To)
	}
	switch listening := evidence.Listening[i]; {
	case listening.Holder != "" && !Expected(path.Port, listening.Holder, target.Role, j.cluster):
		return Held, listening.Holder
	case path.Protocol == "udp" && j.arrived[path.To+" "+j.probes[index].Datagrams[0].Token]:
		return Open, ""
	case path.Protocol == "tcp" && sent.Result == Open:
		return Open, ""
	case listening.Ours && !evidence.Lasted:
		return Untested, fmt.Sprintf("The listeners on %s were gone before the probes had ended. Run the check again.", path.To)
	case path.Protocol == "udp" && !listening.Ours:
		return Untested, fmt.Sprintf("On %s, %s cannot be taken, and only nft can count what arrives there. Install nftables on it.", path.To, path.Port)
	case !listening.Ours && listening.Holder == "" && sent.Result == Refused:
		return Untested, fmt.Sprintf("Nothing listens on %s on %s, and the port is kept free for %s. Check again once that runs.", path.Port, path.To, path.Purpose)
	case !listening.Ours && sent.Result == Refused && path.Purpose == ruled:
		return Untested, fmt.Sprintf("On %s, %s has %s, but perhaps not on %s. See ss -lntp there.", path.To, listening.Holder, path.Port, path.Address)
	case sent.Result == Open:
		return TimedOut, "" // A datagram left without complaint, and never arrived.
	default:
		return sent.Result, sent.Detail
	}
}

// carries returns the size of the largest packet that a path was seen to carry whole.
func (j *judge) carries(index int) (largest int) {
	for _, datagram := range j.probes[index].Datagrams[1:] {
		if j.arrived[j.Paths[index].To+" "+datagram.Token] {
			largest = max(largest, datagram.Size)
		}
	}
	// Once a sender has been told of a smaller MTU, it fragments, and everything arrives.
	if known := j.sent[index].RouteMTU; known > 0 && known < j.Paths[index].MTU && (largest == 0 || known < largest) {
		return known
	}
	return largest
}
