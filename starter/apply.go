package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/starter/internal/view"
	"github.com/slipway-k8s/slipway/workflows"
)

type applyOptions struct {
	followOptions
	checkOptions
	yes bool
}

func (a *app) applyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Bring a cluster to what its file says",
		Long: `Apply shows the plan, asks, and carries it out. A cluster that matches its file is not touched.

Repeating a request attaches to its operation. A changed file takes over from an operation
that is parked or paused. Ctrl-C only detaches.`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.apply(ctx, o) }),
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not show the plan and ask")
	o.flags(cmd, true)
	return a.reporting(planFlags(cmd, &o.checkOptions))
}

func (a *app) apply(ctx context.Context, o applyOptions) error {
	j, err := a.prepare(ctx, load, o.checkOptions)
	if err != nil {
		return err
	}
	cluster := &j.submission.Cluster
	if !o.yes {
		if err := a.approve(ctx, j); err != nil {
			return err
		}
	}

	if err := a.connect(ctx); err != nil {
		return err
	}
	in := workflows.ApplyInput{Cluster: cluster.Name, Exclude: j.Without, Remove: j.Remove, Requester: requester()}
	if in.Submission, err = a.store.Submit(ctx, j.submission); err != nil {
		return err
	}
	return a.launch(ctx, request{
		cluster: cluster.Name, kind: workflows.ApplyName, input: in,
		identity: fmt.Sprint(in.Submission, in.Exclude, in.Remove), summary: "Apply " + describe(cluster),
	}, o.followOptions)
}

// approve shows the plan, and asks.
func (a *app) approve(ctx context.Context, j job) error {
	if err := a.needTerminal("--yes"); err != nil {
		return err
	}
	var preview operation.Preview
	switch err := a.check(ctx, workflows.PlanName, j, &preview); {
	case err == nil:
		a.sayf("\n%s", previewText(&preview))
	case fault.KindOf(err) == fault.NeedsPerson:
		a.sayf("There is no plan yet. An apply would wait for these hosts:\n%s\n", view.Indent(err.Error()))
	default:
		return err
	}
	answer, err := a.ask(ctx, fmt.Sprintf("Apply %s? [y/N] ", describe(&j.submission.Cluster)), "--yes")
	if err == nil && !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return exit(exitFailed, "Nothing was changed.")
	}
	return err
}

// hostIDs finds hosts by name or address, and returns their IDs in order.
func hostIDs(cluster *spec.Cluster, names []string) ([]string, error) {
	var ids []string
	for _, name := range names {
		found := len(ids)
		for _, host := range cluster.Hosts {
			if strings.EqualFold(name, host.ID()) || strings.EqualFold(name, host.Address) {
				ids = append(ids, host.ID())
			}
		}
		if len(ids) != found+1 {
			return nil, exit(exitInvalid, "%q is not the name or address of exactly one host in the file.", name)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
