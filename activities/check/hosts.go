package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/alloc"
	"github.com/slipway-k8s/slipway/internal/fetch"
	"github.com/slipway-k8s/slipway/internal/preflight"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

func judgeHosts(ctx context.Context, c *activities.Call, subject Subject) (Verdict, error) {
	in, err := c.PlanInput(ctx, subject.Answered())
	if err != nil {
		return Verdict{}, err
	}
	faults := loginFaults(in.Spec, subject.Failed)
	var members []node.Member
	switch resolved, err := alloc.Preview(ctx, c, in); {
	case fault.KindOf(err) == fault.Invalid:
		faults = append(faults, preflight.Fault{Check: "allocation", Text: err.Error()})
	case err != nil:
		return Verdict{}, err
	default:
		in.Spec = resolved
		members, _ = plan.Locate(in)
		faults = append(faults, planFaults(in, len(subject.Failed) > 0)...)
	}

	var hosts []preflight.Host
	for _, host := range in.Spec.Hosts {
		h := preflight.Host{Host: host, Facts: in.Facts[host.ID()]}
		if h.Facts == nil {
			continue
		}
		if i := slices.IndexFunc(members, func(m node.Member) bool { return m.Host == host.ID() }); i >= 0 {
			h.Member = members[i]
		}
		if err := c.Store.Finding(ctx, c.Scope(), "measurements/"+host.ID(), &h.Measurements); err != nil {
			return Verdict{}, err
		}
		hosts = append(hosts, h)
	}
	report := preflight.Judge(in.Spec, hosts, append(faults, sourceFaults(ctx, c.Cache, in)...))
	return verdictOn(report, in.Spec, subject), c.Store.PutFinding(ctx, c.Scope(), ReportFinding, report)
}

func loginFaults(cluster *spec.Cluster, failed map[string]string) (faults []preflight.Fault) {
	for _, host := range cluster.Hosts {
		if message := failed[host.ID()]; message != "" {
			f := preflight.Fault{Check: "ssh", Host: host.ID()}
			if f.Text, f.Remedy, _ = strings.Cut(message, "\n"); f.Remedy == "" {
				f.Remedy = "See that the host is on, and that its address and SSH port are right."
			}
			if strings.Contains(message, "sudo") {
				f.Check = "sudo"
			}
			faults = append(faults, f)
		}
	}
	return faults
}

// planFaults returns what an apply would refuse. While hosts are missing, it trusts only what is said about the others.
func planFaults(in plan.Input, incomplete bool) (faults []preflight.Fault) {
	_, err := plan.Make(in)
	refusals, _ := errors.AsType[plan.Refusals](err)
	for _, r := range refusals {
		if !incomplete || r.Host != "" || r.Check != "settings" {
			faults = append(faults, preflight.Fault{Check: spec.Check(r.Check), Host: r.Host, Text: r.Text})
		}
	}
	return faults
}

// sourceFaults asks each source, from the worker, for what the hosts lack and the cache does not have.
func sourceFaults(ctx context.Context, cache fetch.Cache, in plan.Input) (faults []preflight.Fault) {
	var artifacts []fetch.Artifact
	for _, host := range in.Spec.Hosts {
		if facts := in.Facts[host.ID()]; facts != nil {
			n := render.Node{Spec: in.Spec, Facts: facts}
			for _, download := range slices.Concat(n.Runtime(), n.Kubernetes()) {
				if !slices.Contains(artifacts, download.Artifact) {
					artifacts = append(artifacts, download.Artifact)
				}
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	errs := make([]error, len(artifacts))
	var all sync.WaitGroup
	for i, artifact := range artifacts {
		all.Go(func() { errs[i] = cache.Available(ctx, artifact) })
	}
	all.Wait()
	for i, err := range errs {
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			faults = append(faults, preflight.Fault{
				Check: spec.CheckSources, Text: fmt.Sprintf("Slipway cannot download %s: %s.", artifacts[i].URL, cause),
				Remedy: "Check the version, and that the machine which runs Slipway reaches that site, or name a mirror in sources.",
			})
		}
	}
	return faults
}

// verdictOn sorts a report's faults by whom they hold up. Those of hosts that have joined hold up nobody.
func verdictOn(report *preflight.Report, cluster *spec.Cluster, subject Subject) Verdict {
	verdict := Verdict{Hosts: map[string]string{}}
	var all, notes []string
	stop := false
	for _, f := range report.Faults {
		worker := slices.ContainsFunc(cluster.Hosts, func(h spec.Host) bool { return h.ID() == f.Host && h.Role == spec.Worker })
		switch {
		case f.Waived || (len(subject.Only) > 0 && !f.Concerns(subject.Only)):
			notes = append(notes, "Host check: "+f.String())
			continue
		case subject.Failed[f.Host] != "":
			step := plan.OnHost(f.Host, plan.Measure)
			step.Optional = worker
			verdict.Silent = append(verdict.Silent, step)
		case worker:
			verdict.Hosts[f.Host] = strings.TrimSpace(verdict.Hosts[f.Host] + "\n" + f.String())
		default:
			stop = true
		}
		all = append(all, f.String())
	}
	if stop {
		verdict.Stop, verdict.Hosts = strings.Join(brief(all), "\n"), nil
	}
	verdict.Notes = brief(append(notes, report.Notes...))
	return verdict
}
