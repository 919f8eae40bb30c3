package check

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/internal/portcheck"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/store"
)

// Order is the argument of PlanPorts.
type Order struct {
	Subject
	Full bool `json:"full,omitempty"`
	// Measure tries packets of several sizes, to tell a path's MTU.
	Measure bool `json:"measure,omitempty"`
}

// Round is its result. The nonce is the argument of the stages on hosts.
type Round struct {
	Nonce     string   `json:"nonce"`
	Listeners []string `json:"listeners,omitempty"`
	// Probers has an empty ID for the worker's own machine.
	Probers []string `json:"probers,omitempty"`
}

// Close is the argument of JudgePorts.
type Close struct {
	Nonce  string            `json:"nonce"`
	Failed map[string]string `json:"failed,omitempty"`
}

// findingName names what a stage of a round has found on a host.
func findingName(nonce, stage, host string) string { return nonce + "/" + stage + "/" + host }

func planPorts(ctx context.Context, c *activities.Call, order Order) (Round, error) {
	in, err := c.PlanInput(ctx, order.Answered())
	if err != nil {
		return Round{}, err
	}
	if in.Spec, err = alloc.Preview(ctx, c, in); err != nil {
		return Round{}, err
	}
	nonce := make([]byte, 4)
	_, _ = rand.Read(nonce)
	whole := portcheck.NewRound(site(in, order, c.Writes()), fmt.Sprintf("%x", nonce), order.Measure)

	round := Round{Nonce: whole.Nonce}
	for _, task := range whole.Tasks {
		if len(task.Listeners) > 0 {
			round.Listeners = append(round.Listeners, task.ID)
		}
		if len(task.Probes) > 0 {
			round.Probers = append(round.Probers, task.ID)
		}
		if err := c.Store.PutFinding(ctx, c.Scope(), findingName(round.Nonce, "task", task.ID), task); err != nil {
			return Round{}, err
		}
	}
	slices.Sort(round.Listeners)
	slices.Sort(round.Probers)
	return round, c.Store.PutFinding(ctx, c.Scope(), round.Nonce, whole)
}

// site places the hosts as a plan would. Those that did not answer, or that it could not place, get a fault.
func site(in plan.Input, order Order, inOperation bool) *portcheck.Site {
	s := &portcheck.Site{Cluster: in.Spec, Only: order.Only, Full: order.Full}
	members, refusals := plan.Locate(in)
	for _, host := range in.Spec.Hosts {
		if slices.Contains(order.Without, host.ID()) {
			continue
		}
		h := portcheck.Host{ID: host.ID(), Name: host.ID(), Role: host.Role, Fault: order.Failed[host.ID()]}
		if host.SSH.Bastion == nil {
			h.Public = host.Address
		}
		refused := slices.IndexFunc(refusals, func(r plan.Refusal) bool { return r.Host == h.ID })
		placed := slices.IndexFunc(members, func(m node.Member) bool { return m.Host == h.ID })
		switch facts := in.Facts[h.ID]; {
		case h.Fault != "":
		case refused >= 0:
			h.Fault = refusals[refused].Text
		default:
			// Outside an operation, one that is parked may run kubeadm on its hosts at any moment.
			h.Name, h.IPs, h.Live = members[placed].Name, members[placed].IPs, facts.Joined || (facts.Owner != nil && !inOperation)
			for _, ip := range h.IPs {
				address, _ := facts.Lookup(ip)
				h.MTUs = append(h.MTUs, address.MTU)
			}
		}
		s.Hosts = append(s.Hosts, h)
	}
	return s
}

func judgePorts(ctx context.Context, c *activities.Call, end Close) (Verdict, error) {
	submission, err := c.Spec(ctx)
	if err != nil {
		return Verdict{}, err
	}
	var round portcheck.Round
	if err := c.Store.Finding(ctx, c.Scope(), end.Nonce, &round); err != nil {
		return Verdict{}, err
	}
	var verdict Verdict
	evidence := map[string]portcheck.Evidence{}
	for name, task := range round.Tasks {
		// Each stage has set its own fields.
		var e portcheck.Evidence
		for _, stage := range []plan.Action{Listen, Probe, Collect} {
			if err := c.Store.Finding(ctx, c.Scope(), findingName(end.Nonce, string(stage), task.ID), &e); err != nil && !errors.Is(err, store.ErrNotFound) {
				return Verdict{}, err
			}
		}
		e.Fault = end.Failed[task.ID]
		evidence[name] = e
		verdict.Again = verdict.Again || (len(task.Listeners) > 0 && !e.Lasted && e.Fault == "")
	}

	report := round.Judge(&submission.Cluster, evidence)
	var stop, notes []string
	for _, cause := range report.Causes {
		if cause.Waived || cause.Uncertain {
			notes = append(notes, "Port check: "+cause.String())
		} else {
			stop = append(stop, cause.String())
		}
	}
	verdict.Stop, verdict.Notes = strings.Join(brief(stop), "\n"), brief(append(notes, report.Notes...))
	verdict.Again = verdict.Again || len(report.MTU) > 0
	return verdict, c.Store.PutFinding(ctx, c.Scope(), ReportFinding, report)
}
