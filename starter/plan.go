package starter

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/activities/operation"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/starter/internal/view"
	"github.com/slipway-k8s/slipway/workflows"
)

// planFlags gives a command the flags that decide what a plan holds.
func planFlags(cmd *cobra.Command, o *checkOptions) *cobra.Command {
	cmd.Flags().StringSliceVar(&o.exclude, "exclude", nil, "go on without this `host`, and leave it as it is")
	cmd.Flags().StringSliceVar(&o.remove, "remove", nil, "take this `host`, which the file no longer lists, out of the cluster and reset it")
	waiveFlag(cmd, &o.waive)
	return fileFlag(cmd, &o.path, "the cluster file")
}

func (a *app) planCommand() *cobra.Command {
	var o checkOptions
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what apply would do, and change nothing",
		Args:  cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			j, err := a.prepare(ctx, load, o)
			if err != nil {
				return err
			}
			var preview operation.Preview
			if err := a.check(ctx, workflows.PlanName, j, &preview); err != nil {
				return err
			}
			settled := len(preview.Silent) == 0 && (!exitCode || len(preview.Steps) == 0)
			return a.reportCheck(settled, preview, previewText(&preview))
		}),
	}
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 1 if there is something to do")
	return a.reporting(planFlags(cmd, &o))
}

// memberNames finds members by name or address, and returns their names in order.
func (a *app) memberNames(ctx context.Context, cluster string, words []string) ([]string, error) {
	if len(words) == 0 {
		return nil, nil
	}
	s, err := a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	members, err := s.Members(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, word := range words {
		matches := slices.DeleteFunc(slices.Clone(members), func(m node.Member) bool {
			return !strings.EqualFold(word, m.Name) && !strings.EqualFold(word, m.Address)
		})
		// The operation that is open may have removed it already, and the same request must still attach.
		if op, err := s.LastOperation(ctx, cluster); len(matches) == 0 && err == nil && !op.State.Ended() {
			matches = []node.Member{{Name: strings.ToLower(word)}}
		}
		if len(matches) != 1 {
			return nil, exit(exitInvalid, "%q is not the name or address of exactly one host of %s. See: slipway status %[2]s", word, cluster)
		}
		names = append(names, matches[0].Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func previewText(p *operation.Preview) string {
	var changes, silent []string
	for _, c := range p.Changes {
		switch {
		case c.Old == "":
			changes = append(changes, fmt.Sprintf("+ %s: %s", c.Path, c.New))
		case c.New == "":
			changes = append(changes, fmt.Sprintf("- %s: %s", c.Path, c.Old))
		default:
			changes = append(changes, fmt.Sprintf("~ %s: %s -> %s", c.Path, c.Old, c.New))
		}
	}
	for _, host := range slices.Sorted(maps.Keys(p.Silent)) {
		silent = append(silent, fmt.Sprintf("%s did not answer, and has no steps here. An apply waits for it, unless it is in --exclude:\n%s", host, view.Indent(p.Silent[host])))
	}

	// A step's stage is the length of the longest chain of steps that it waits for.
	stages, rows := map[string]int{}, [][]string{{"STAGE", "HOST", "STEP", "EFFECT"}}
	for _, step := range p.Steps {
		stages[step.ID] = 1
		for _, need := range step.Needs {
			stages[step.ID] = max(stages[step.ID], stages[need]+1)
		}
	}
	for _, step := range slices.SortedStableFunc(slices.Values(p.Steps), func(a, b operation.PreviewStep) int { return stages[a.ID] - stages[b.ID] }) {
		rows = append(rows, []string{fmt.Sprint(stages[step.ID]), cmp.Or(step.Host, "(cluster)"), step.Summary, step.Effect})
	}
	steps, outcome := view.Table(rows), fmt.Sprintf("%s would take %s.", p.Cluster, english.Plural(len(p.Steps), "step", ""))
	switch {
	case len(p.Steps) == 0:
		steps, outcome = "", "There is nothing to do on the hosts."
	case p.New:
		outcome = fmt.Sprintf("%s would be created in %s.", p.Cluster, english.Plural(len(p.Steps), "step", ""))
	}
	return view.Paragraphs(strings.Join(changes, "\n"), steps, strings.Join(slices.Concat(silent, p.Notes), "\n"), outcome)
}
