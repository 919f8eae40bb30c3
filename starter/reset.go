package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/workflows"
)

func (a *app) resetCommand() *cobra.Command {
	var o followOptions
	var confirm string
	cmd := a.onCluster("reset", "Destroy a cluster, and leave its hosts ready for another", func(ctx context.Context, name string) error {
		if _, err := a.lastOperation(ctx, name); err != nil {
			return err
		}
		members, err := a.store.Members(ctx, name)
		if err != nil {
			return err
		}
		if confirm == "" {
			var hosts strings.Builder
			for _, member := range members {
				fmt.Fprintf(&hosts, "  %s (%s)\n", member.Name, member.Address)
			}
			question := fmt.Sprintf("This destroys %s and its etcd data on %s:\n%sType the cluster's name to go ahead: ",
				name, english.Plural(len(members), "host", ""), &hosts)
			if confirm, err = a.ask(ctx, question, "--confirm "+name); err != nil {
				return err
			}
		}
		if confirm != name {
			return exit(exitInvalid, "%q is not the cluster's name, so nothing was changed.", confirm)
		}
		return a.launch(ctx, request{
			cluster: name, kind: workflows.ResetName, input: workflows.ResetInput{Cluster: name, Requester: requester()},
			identity: workflows.ResetName, summary: "Reset " + name,
		}, o)
	})
	cmd.Long = `Reset removes Kubernetes and its etcd data from every host of a cluster, and then forgets the cluster.
Volumes are unmounted, never emptied. Images, packages and other people's firewall rules stay.`
	cmd.Flags().StringVar(&confirm, "confirm", "", "the cluster's `name` again, instead of typing it")
	o.flags(cmd, true)
	return a.reporting(cmd)
}
