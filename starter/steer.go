package starter

import (
	"context"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/workflows"
)

func (a *app) steerCommands() []*cobra.Command {
	var order workflows.Order
	command := func(signal, short string) *cobra.Command {
		return a.onCluster(signal, short, func(ctx context.Context, name string) error { return a.steer(ctx, name, signal, order) })
	}
	retry := command(workflows.Retry, "Try parked steps again now")
	retry.Flags().StringVar(&order.Step, "step", "", "only the step with this `ID`")
	skip := command(workflows.Skip, "Go on without a parked step, and without the steps that need it")
	skip.Flags().StringVar(&order.Step, "step", "", "the step's `ID`, if several are parked")
	abort := command(workflows.Abort, "End an operation once its running steps have ended")
	abort.Flags().BoolVar(&order.Now, "now", false, "wait only for the commands that are running on hosts")
	return []*cobra.Command{
		retry, skip,
		command(workflows.Pause, "Start no more steps until resumed"),
		command(workflows.Resume, "Go on with a paused operation"),
		abort,
	}
}

func (a *app) steer(ctx context.Context, cluster, signal string, order workflows.Order) error {
	s, err := a.latest(ctx, cluster)
	if err != nil {
		return err
	}
	if s.State.Ended() {
		return exit(exitInvalid, "%s has no open operation to %s: its last %s has ended (%s).", cluster, signal, s.Kind, s.State)
	}
	if signal == workflows.Retry || signal == workflows.Skip {
		if _, why := workflows.Select(&s.Operation, signal, order.Step); why != "" {
			return exit(exitInvalid, "There is nothing to %s: %s. See: slipway status %s", signal, why, cluster)
		}
	}
	if err := a.signal(ctx, s, signal, order); err != nil {
		return err
	}
	if signal != workflows.Abort {
		a.sayf("Sent %s to the %s. Follow it with: slipway follow %s", signal, s.Kind, cluster)
		return nil
	}

	if running := len(s.In(progress.Running)); running > 0 {
		a.sayf("Waiting for %s.", english.Plural(running, "running step", ""))
	}
	s, err = a.watch(ctx, cluster, s.run, func(s *sighting) bool { return s.closed })
	if ctx.Err() != nil {
		return exit(exitInterrupted, "Detached. The abort goes on.")
	}
	if err == nil {
		a.sayf("The %s has ended (%s). %s", s.Kind, s.State, s.Message)
	}
	return err
}
