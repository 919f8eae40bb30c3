package starter

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/starter/internal/view"
	"github.com/slipway-k8s/slipway/workflows"
)

func (a *app) statusCommand() *cobra.Command {
	return a.reporting(a.onCluster("status", "Show a cluster, its hosts and its last operation", func(ctx context.Context, name string) error {
		s, err := a.latest(ctx, name)
		if err != nil {
			return err
		}
		return a.reportCluster(ctx, s, (*clusterReport).status)
	}))
}

func (a *app) listCommand() *cobra.Command {
	return a.reporting(&cobra.Command{
		Use:   "list",
		Short: "List the clusters",
		Args:  cobra.NoArgs,
		RunE:  a.run(func(ctx context.Context, _ []string) error { return a.list(ctx) }),
	})
}

func (a *app) list(ctx context.Context) error {
	s, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	names, err := s.Names(ctx)
	if err != nil {
		return err
	}
	reports := []*clusterReport{}
	rows := [][]string{{"NAME", "VERSION", "HOSTS", "PHASE", "OPERATION", "STATE", "BEGAN"}}
	for _, name := range names {
		last, err := a.latest(ctx, name)
		if err != nil {
			return err
		}
		last.Steps = nil
		r, err := a.newReport(ctx, last)
		if err != nil {
			return err
		}
		reports = append(reports, r)
		rows = append(rows, []string{
			name, cmp.Or(r.Version, "-"), fmt.Sprint(len(r.Hosts)), cmp.Or(string(r.Phase), "-"), last.Kind, string(last.State), localTime(last.Started),
		})
	}
	return a.report(reports, func() string { return view.Table(rows) })
}

func (r *clusterReport) status() string {
	op := &r.Operation
	sections := []string{view.Facts(
		"Cluster:", r.Name, "Phase:", string(r.Phase), "Kubernetes:", r.Version, "API:", r.API,
		"Operation:", fmt.Sprintf("%s by %s, begun %s", op.Kind, op.Requester, localTime(op.Started)),
		"State:", fmt.Sprintf("%s (%s)", op.State, view.Elapsed(op.Started, op.Ended)), "Web UI:", r.UI,
	)}
	if len(r.Hosts) > 0 {
		sections = append(sections, r.hostTable())
	}
	for _, step := range op.Steps {
		if step.State == progress.Running || step.State == progress.Parked {
			sections = append(sections, strings.TrimSpace(fmt.Sprintf("%s is %s: %s\n%s", step.ID, step.State, view.Doing(step), view.Indent(step.Message)))+"\n")
		}
	}
	if remarks := strings.TrimSpace(strings.Join(op.Notes, "\n") + "\n" + op.Message); remarks != "" {
		sections = append(sections, remarks+"\n")
	}
	return strings.Join(sections, "\n")
}

// closing sums up an operation that has succeeded.
func (r *clusterReport) closing() string {
	op := &r.Operation
	if op.State != progress.Succeeded {
		return ""
	}
	took := view.Elapsed(op.Started, op.Ended)
	outcome := fmt.Sprintf("The cluster %s is ready, after %s.", r.Name, took)
	switch {
	case len(op.In(progress.Skipped)) > 0:
		outcome = fmt.Sprintf("The %s of %s has ended after %s, with steps skipped.", op.Kind, r.Name, took)
	case op.Kind == workflows.ResetName:
		outcome = fmt.Sprintf("The cluster %s was reset, in %s.", r.Name, took)
	case op.Unchanged:
		outcome = fmt.Sprintf("The cluster %s already matches its file. Nothing was changed.", r.Name)
	}
	sections := []string{strings.Join(append([]string{outcome}, op.Notes...), "\n") + "\n"}
	if len(r.Hosts) > 0 {
		sections = append(sections, r.hostTable(), view.Facts("Kubernetes:", r.Version, "API:", r.API, "Web UI:", r.UI), fmt.Sprintf(
			"Next:\n  slipway kubeconfig %s --merge\n  kubectl --context %s get nodes\n  slipway status %[1]s\n", r.Name, contextName(r.Name)))
	}
	return strings.Join(sections, "\n")
}

func (r *clusterReport) hostTable() string {
	rows := [][]string{{"HOST", "ROLE", "ADDRESS", "NODE IP", "PODS"}}
	for _, host := range r.Hosts {
		rows = append(rows, []string{host.Name, string(host.Role), host.Address, view.List(host.IPs), view.List(host.PodCIDRs)})
	}
	return view.Table(rows)
}
