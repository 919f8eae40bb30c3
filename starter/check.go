package starter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/check"
	"github.com/slipway-k8s/slipway/internal/portcheck"
	"github.com/slipway-k8s/slipway/internal/preflight"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/starter/internal/view"
	"github.com/slipway-k8s/slipway/workflows"
)

type checkOptions struct {
	path                         string
	only, exclude, remove, waive []string
	full                         bool
}

func (a *app) checkCommand() *cobra.Command {
	var o checkOptions
	command := func(use, short string, body func(context.Context) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: a.run(func(ctx context.Context, _ []string) error { return body(ctx) })}
		cmd.Flags().StringSliceVar(&o.exclude, "exclude", nil, "leave this `host` out")
		waiveFlag(cmd, &o.waive)
		return a.reporting(fileFlag(cmd, &o.path, "the cluster file"))
	}
	hosts := command("hosts", "Check that the hosts are fit for the cluster", func(ctx context.Context) error {
		var report preflight.Report
		if err := a.checkFile(ctx, workflows.CheckHostsName, o, &report); err != nil {
			return err
		}
		return a.reportCheck(report.Passed, report, view.HostCheck(&report))
	})
	ports := command("ports", "Check that the paths which the cluster needs are open", func(ctx context.Context) error {
		var report portcheck.Report
		if err := a.checkFile(ctx, workflows.CheckPortsName, o, &report); err != nil {
			return err
		}
		return a.reportCheck(report.Passed, report, view.PortCheck(&report))
	})
	ports.Flags().StringSliceVar(&o.only, "host", nil, "only the paths that touch this `host`")
	ports.Flags().BoolVar(&o.full, "full", false, fmt.Sprintf("check every pair, also above %d hosts", portcheck.MeshLimit))
	return parent("check", "Find faults of hosts and firewalls before anything is changed", hosts, ports)
}

func (a *app) reportCheck(passed bool, report any, text string) error {
	if err := a.report(report, func() string { return text }); err != nil || passed {
		return err
	}
	return exit(exitFailed, "")
}

func waiveFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "waive", nil, "let this `check` report, but not stop: "+view.List(spec.Waivable()))
}

// waive adds to the checks that a cluster file waives.
func waive(cluster *spec.Cluster, names []string) error {
	for _, name := range names {
		check := spec.Check(strings.ToLower(name))
		if !slices.Contains(spec.Waivable(), check) {
			return exit(exitInvalid, "%q is not a check that can be waived. Choose from: %s.", name, view.List(spec.Waivable()))
		}
		cluster.Checks.Waive = append(cluster.Checks.Waive, check)
	}
	return nil
}

// job is a cluster file, with the hosts that the flags name in it.
type job struct {
	submission *spec.Submission
	check.Subject
	full bool
}

// prepare reads the cluster file with load, and applies the flags to it.
func (a *app) prepare(ctx context.Context, load func(string) (*spec.Cluster, error), o checkOptions) (j job, err error) {
	cluster, err := load(o.path)
	if err != nil {
		return j, err
	}
	if j.Only, err = hostIDs(cluster, o.only); err != nil {
		return j, err
	}
	if j.Without, err = hostIDs(cluster, o.exclude); err != nil {
		return j, err
	}
	if err := waive(cluster, o.waive); err != nil {
		return j, err
	}
	if j.submission, err = cluster.Submit(); err != nil {
		return j, err
	}
	j.full = o.full
	j.Remove, err = a.memberNames(ctx, cluster.Name, o.remove)
	return j, err
}

// checkFile takes any valid file: that apply would refuse it is no reason not to look at its hosts.
func (a *app) checkFile(ctx context.Context, kind string, o checkOptions, report any) error {
	j, err := a.prepare(ctx, spec.Load, o)
	if err != nil {
		return err
	}
	return a.check(ctx, kind, j, report)
}

// check runs a check's workflow, and reads its report.
func (a *app) check(ctx context.Context, kind string, j job, report any) error {
	in := workflows.CheckInput{Ref: activities.Ref{Cluster: j.submission.Cluster.Name, Check: "check/" + rand.Text()}, Subject: j.Subject, Full: j.full}
	hosts := len(j.submission.Cluster.Hosts) - len(j.Without)
	if hosts == 0 {
		return exit(exitInvalid, "Every host is excluded, so there is nothing to check.")
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	// A listener must not take a port from under kubeadm.
	if kind == workflows.CheckPortsName {
		if s, err := a.inspect(ctx, in.Cluster, ""); err == nil && s.State == progress.Running {
			return exit(exitHeld, "%s is held by the %s that %s began. Wait for it with: slipway follow %[1]s", in.Cluster, s.Kind, s.Requester)
		}
	}
	if err := a.store.PutFinding(ctx, in.Check, activities.SubmissionFinding, j.submission); err != nil {
		return err
	}

	a.sayf("Looking at %s.", english.Plural(hosts, "host", ""))
	id := kind + "/" + in.Cluster
	run, err := a.startAfterOthers(ctx, id, kind, in)
	if err == nil {
		err = a.result(ctx, id, run, nil)
	}
	if ctx.Err() != nil {
		return a.cancelCheck(context.WithoutCancel(ctx), id, run, in.Check)
	}
	if err == nil {
		err = a.store.Finding(ctx, in.Check, check.ReportFinding, report)
	}
	return errors.Join(err, a.store.DropFindings(ctx, in.Check))
}

// cancelCheck waits for the listeners to be removed. If it is interrupted again, they go by themselves.
func (a *app) cancelCheck(ctx context.Context, id, run, scope string) error {
	if run != "" {
		a.sayf("Stopping the check.")
		err := a.persist(ctx, func(ctx context.Context) error { return a.temporal.CancelWorkflow(ctx, id, run) })
		if err == nil {
			_ = a.result(ctx, id, run, nil)
		}
	}
	return errors.Join(exit(exitInterrupted, ""), a.store.DropFindings(ctx, scope))
}
