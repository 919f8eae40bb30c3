package starter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/workflows"
)

type applyOptions struct {
	followOptions
	path    string
	yes     bool
	exclude []string
	waive   []string
}

func (a *app) applyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Bring a cluster to what its file says",
		Long: `Apply observes the hosts, plans what is missing, and does it. A cluster that matches its file is not touched.

Repeating a request attaches to its operation. A changed file takes over from an operation
that is parked or paused. Ctrl-C only detaches.`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.apply(ctx, o) }),
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	cmd.Flags().StringSliceVar(&o.exclude, "exclude", nil, "go on without this `host`, and leave it as it is")
	waiveFlag(cmd, &o.waive)
	o.flags(cmd, true)
	return a.reporting(fileFlag(cmd, &o.path, "the cluster file"))
}

func (a *app) apply(ctx context.Context, o applyOptions) error {
	cluster, err := load(o.path)
	if err != nil {
		return err
	}
	exclude, err := hostIDs(cluster, o.exclude)
	if err != nil {
		return err
	}
	if err := waive(cluster, o.waive); err != nil {
		return err
	}
	submission, err := cluster.Submit()
	if err != nil {
		return err
	}
	if !o.yes {
		answer, err := a.ask(ctx, fmt.Sprintf("Apply %s? [y/N] ", describe(cluster)), "--yes")
		if err != nil {
			return err
		}
		if !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
			return exit(exitFailed, "Nothing was changed.")
		}
	}

	if err := a.connect(ctx); err != nil {
		return err
	}
	in := workflows.ApplyInput{Cluster: cluster.Name, Exclude: exclude, Requester: requester()}
	if in.Submission, err = a.store.Submit(ctx, submission); err != nil {
		return err
	}
	return a.launch(ctx, request{
		cluster: cluster.Name, kind: workflows.ApplyName, input: in,
		identity: fmt.Sprint(in.Submission, exclude), summary: "Apply " + describe(cluster),
	}, o.followOptions)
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
