// Package starter is Slipway's command line. It talks to Temporal and the store, never to a host.
package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/starter/internal/view"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitInvalid     = 2
	exitWaiting     = 3
	exitHeld        = 4
	exitInterrupted = 130
)

// exitError ends the program with a status of its own. Its message may be empty.
type exitError struct {
	status  int
	message string
}

func (e exitError) Error() string { return e.message }

func exit(status int, format string, args ...any) error {
	return exitError{status, fmt.Sprintf(format, args...)}
}

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second Ctrl-C kills.

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	defer a.close()
	cmd, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !a.understood {
		err = exit(exitInvalid, "%v\nSee: %s --help", err, cmd.CommandPath())
	}
	if err.Error() != "" {
		fmt.Fprintln(a.stderr, view.Text(err.Error()))
	}
	return exitStatus(err)
}

func exitStatus(err error) int {
	if own, ok := errors.AsType[exitError](err); ok {
		return own.status
	}
	if _, ok := errors.AsType[spec.Faults](err); ok || fault.KindOf(err) == fault.Invalid {
		return exitInvalid
	}
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Create and look after Kubernetes clusters over SSH, with operations that survive crashes",
		Long: `Slipway creates and looks after Kubernetes clusters on machines reached over SSH.
Each operation is a Temporal workflow: it outlives this terminal, and carries on after a crash.

Exit status: 0 done, 1 failed or a check found a fault, 2 invalid input
(nothing was changed), 3 parked or paused, 4 another operation holds the cluster.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Clusters:", []*cobra.Command{a.initCommand(), a.validateCommand(), a.planCommand(), a.applyCommand(), a.kubeconfigCommand(), a.resetCommand()}},
		{"Preparing:", []*cobra.Command{a.checkCommand(), a.allocCommand()}},
		{"Watching:", []*cobra.Command{a.listCommand(), a.statusCommand(), a.followCommand(), a.logsCommand(), a.uiCommand()}},
		{"Steering:", a.steerCommands()},
		{"The engine:", []*cobra.Command{a.engineCommand(), a.workerCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

// run adapts a command's body. Any error that comes before it is one of usage.
func (a *app) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.understood = true
		return body(cmd.Context(), args)
	}
}

// parent returns a command that only holds others. Without a body, cobra would pass a misspelt one as success.
func parent(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// onCluster returns a command whose argument is a cluster's name.
func (a *app) onCluster(verb, short string, body func(ctx context.Context, name string) error) *cobra.Command {
	return &cobra.Command{
		Use:   verb + " NAME",
		Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("%s takes the name of one cluster", verb)
			}
			return nil
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if s, err := a.openStore(cmd.Context()); err == nil && len(args) == 0 {
				names, _ = s.Names(cmd.Context())
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: a.run(func(ctx context.Context, args []string) error { return body(ctx, args[0]) }),
	}
}
