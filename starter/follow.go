package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/starter/internal/view"
)

type followOptions struct {
	detach, wait bool
}

func (o *followOptions) flags(cmd *cobra.Command, starts bool) {
	cmd.Flags().BoolVar(&o.wait, "wait", false, "keep following while the operation is parked or paused")
	if starts {
		cmd.Flags().BoolVarP(&o.detach, "detach", "d", false, "return once the operation has begun")
		cmd.MarkFlagsMutuallyExclusive("wait", "detach")
	}
}

func (a *app) followCommand() *cobra.Command {
	var o followOptions
	cmd := a.onCluster("follow", "Watch a cluster's operation to its end, restarting the engine if need be", func(ctx context.Context, name string) error {
		s, err := a.latest(ctx, name)
		if err != nil {
			return err
		}
		if s.State.Ended() {
			return a.conclude(ctx, s)
		}
		return a.follow(ctx, name, s.run, o)
	})
	o.flags(cmd, false)
	return a.reporting(cmd)
}

// follow shows a run's progress until it ends or needs a person.
func (a *app) follow(ctx context.Context, cluster, run string, o followOptions) error {
	display := view.New(a.stderr)
	var chances secondChances
	s, err := a.watch(ctx, cluster, run, func(s *sighting) bool {
		if o.detach {
			return s.Epoch != 0 || s.closed
		}
		display.Show(&s.Operation)
		stuck := chances.usedUp(s) && s.State == progress.Parked
		return s.closed || (!o.wait && (stuck || s.State == progress.Paused))
	})
	display.Close()
	hint := fmt.Sprintf("The operation goes on.\nFollow it with: slipway follow %s\nStop it with:   slipway abort %[1]s", cluster)
	switch {
	case ctx.Err() != nil:
		return exit(exitInterrupted, "Detached. %s", hint)
	case err != nil:
		return err
	case o.detach && !s.State.Ended():
		a.sayf("%s", hint)
		return a.reportCluster(ctx, s, func(*clusterReport) string { return "" })
	default:
		return a.conclude(ctx, s)
	}
}

// secondChances holds, for each step that was already parked and retrying when following began, the attempt
// which shows that it has failed since. The host may just have come back, so an older failure proves nothing.
type secondChances map[string]int

func (c *secondChances) usedUp(s *sighting) bool {
	first := *c == nil
	if first {
		*c = secondChances{}
	}
	used := true
	for _, step := range s.In(progress.Parked) {
		if first && step.Retrying {
			if (*c)[step.Activity] = step.Attempt + 1; s.busy[step.ID] {
				(*c)[step.Activity]++
			}
		}
		used = used && step.Attempt >= (*c)[step.Activity]
	}
	return used
}

// conclude prints the outcome, and returns the error that gives it its exit status.
func (a *app) conclude(ctx context.Context, s *sighting) error {
	if err := a.reportCluster(ctx, s, (*clusterReport).closing); err != nil {
		return err
	}
	switch s.State {
	case progress.Succeeded:
		return nil
	case progress.Paused:
		return exit(exitWaiting, "The %s is paused. Go on with: slipway resume %s", s.Kind, s.cluster)
	case progress.Parked:
		return exit(exitWaiting, "%s", a.parkedAdvice(s))
	case progress.Aborted:
		return exit(exitFailed, "The %s was aborted. %s\nTo finish it, run it again.", s.Kind, s.Message)
	}
	if s.Fault == fault.Invalid {
		return exit(exitInvalid, "The %s was refused, and nothing was changed:\n%s", s.Kind, s.Message)
	}
	return exit(exitFailed, "The %s failed:\n%s", s.Kind, s.Message)
}

func (a *app) parkedAdvice(s *sighting) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\nThe %s is parked, and stays open. %s\n", s.Kind, s.Message)
	skippable := false
	for _, step := range s.In(progress.Parked) {
		skippable = skippable || step.Optional
		fmt.Fprintf(&text, "\n%s\n%s\n", step.ID, view.Indent(step.Message))
		if step.Retrying {
			text.WriteString(view.Indent("This step keeps trying, and goes on by itself once the cause is gone.") + "\n")
		}
	}
	rows := [][]string{{"Try again now:", "slipway retry " + s.cluster}}
	if skippable {
		rows = append(rows, []string{"Go on without it:", "slipway skip " + s.cluster + " [--step ID]"})
	}
	rows = append(rows,
		[]string{"Read the output:", "slipway logs " + s.cluster},
		[]string{"Give up:", "slipway abort " + s.cluster},
		[]string{"Web UI:", a.runURL(s)})
	return text.String() + "\n" + strings.TrimSpace(view.Table(rows))
}
