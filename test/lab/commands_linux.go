package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/test/lab/internal/cache"
	"github.com/slipway-k8s/slipway/test/lab/internal/lab"
	"github.com/slipway-k8s/slipway/test/lab/internal/parts"
)

// Namespaces and capabilities belong to threads. Pinning main means that what it changes is what it
// hands to exec, and that no other goroutine moves the main thread into a namespace.
func init() { runtime.LockOSThread() }

func run() error {
	if helper, ok := lab.Helper(os.Args[1:]); ok {
		return helper()
	}
	store, err := cache.Default()
	if err != nil {
		return err
	}
	l := lab.At(filepath.Join(store.Dir, "state"))

	root := &cobra.Command{
		Use:               "lab",
		Short:             "Test hosts for real Kubernetes clusters, on one machine",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(
		buildCommand(store),
		upCommand(store, l),
		runCommand(l),
		execCommand(l),
		hostCommand("kill", "Pull a host's plug", l.Kill),
		hostCommand("boot", "Power a host on again", l.Boot),
		downCommand(l),
		dirCommand(l),
	)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return root.ExecuteContext(ctx)
}

func buildCommand(store cache.Cache) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "build",
		Short:   "Make and cache all that a lab needs",
		Args:    cobra.NoArgs,
		PreRunE: needRoot,
	}
	versions := versionFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		_, err := parts.Build(cmd.Context(), store, *versions)
		return err
	}
	return cmd
}

func upCommand(store cache.Cache, l lab.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "up --spec FILE",
		Short:   "Boot fresh bare hosts, and write a cluster file for them",
		Args:    cobra.NoArgs,
		PreRunE: needRoot,
	}
	var opts lab.Options
	cmd.Flags().IntVar(&opts.ControlPlanes, "control-planes", 1, "number of control planes")
	cmd.Flags().IntVar(&opts.Workers, "workers", 0, "number of worker nodes")
	cmd.Flags().StringVar(&opts.ClusterFile, "spec", "", "where to write the cluster file")
	cmd.Flags().BoolVar(&opts.Link, "link", false, "let this machine reach the hosts without \"lab run\"")
	versions := versionFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := opts.Validate(); err != nil {
			return err
		}
		set, err := parts.Build(cmd.Context(), store, *versions)
		if err != nil {
			return err
		}
		return l.Up(cmd.Context(), set, opts)
	}
	return cmd
}

func runCommand(l lab.Lab) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run -- COMMAND...",
		Short:   "Run a command inside the lab's network",
		Args:    cobra.MinimumNArgs(1),
		PreRunE: needRoot,
		RunE:    func(_ *cobra.Command, args []string) error { return l.Run(args) },
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func execCommand(l lab.Lab) *cobra.Command {
	return &cobra.Command{
		Use:     "exec HOST -- COMMAND...",
		Short:   "Run a command as root on a host, not through sshd",
		Args:    cobra.MinimumNArgs(2),
		PreRunE: needRoot,
		RunE:    func(_ *cobra.Command, args []string) error { return l.Exec(args[0], args[1:]) },
	}
}

func hostCommand(name, short string, do func(context.Context, string) error) *cobra.Command {
	return &cobra.Command{
		Use:     name + " HOST",
		Short:   short,
		Args:    cobra.ExactArgs(1),
		PreRunE: needRoot,
		RunE:    func(cmd *cobra.Command, args []string) error { return do(cmd.Context(), args[0]) },
	}
}

func downCommand(l lab.Lab) *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Stop the lab and delete its hosts",
		Args:    cobra.NoArgs,
		PreRunE: needRoot,
		RunE:    func(cmd *cobra.Command, _ []string) error { return l.Down(cmd.Context()) },
	}
}

func dirCommand(l lab.Lab) *cobra.Command {
	return &cobra.Command{
		Use:   "dir",
		Short: "Print the directory that holds the lab's id_ed25519 and password",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println(l.Dir()) },
	}
}

func versionFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringSlice("version", []string{parts.DefaultKubernetes},
		"Kubernetes version ("+strings.Join(parts.KubernetesVersions, ", ")+"); may be repeated")
}

func needRoot(*cobra.Command, []string) error {
	if os.Geteuid() != 0 {
		return errors.New("namespaces, mounts and cgroups need root: run this with sudo")
	}
	return nil
}
