package starter

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/internal/atomicfile"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// fileFlag gives a command the flag --file.
func fileFlag(cmd *cobra.Command, path *string, usage string) *cobra.Command {
	cmd.Flags().StringVarP(path, "file", "f", "cluster.yaml", usage)
	_ = cmd.MarkFlagFilename("file", "yaml", "yml", "json")
	return cmd
}

func (a *app) initCommand() *cobra.Command {
	var path string
	return fileFlag(&cobra.Command{
		Use:   "init [NAME]",
		Short: "Write a commented cluster file to start from",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.run(func(_ context.Context, args []string) error {
			text := spec.Starter(append(args, "my-cluster")[0])
			if _, err := spec.Parse(path, text); err != nil {
				return err
			}
			if path == "-" {
				_, err := a.stdout.Write(text)
				return err
			}
			switch err := atomicfile.Create(path, atomicfile.Bytes(text)); {
			case errors.Is(err, fs.ErrExist):
				return exit(exitInvalid, "%s exists, and was left as it is. Name another file with -f.", path)
			case err != nil:
				return fmt.Errorf("write %s: %w", path, err)
			}
			a.sayf("Wrote %s. List your hosts in it, then run: slipway apply -f %[1]s", path)
			return nil
		}),
	}, &path, `the file to write, or "-" for standard output`)
}

func (a *app) validateCommand() *cobra.Command {
	var path string
	return a.reporting(fileFlag(&cobra.Command{
		Use:   "validate",
		Short: "Check a cluster file, without reading keys or touching a host",
		Args:  cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			cluster, err := load(path)
			if err != nil && a.format != "json" {
				return err
			}
			result := struct {
				Valid  bool        `json:"valid"`
				Faults spec.Faults `json:"faults"`
			}{Valid: err == nil, Faults: spec.Faults{}}
			errors.As(err, &result.Faults)
			return errors.Join(err, a.report(result, func() string { return fmt.Sprintf("%s is valid: %s.\n", path, describe(cluster)) }))
		}),
	}, &path, "the cluster file"))
}

// load reads a cluster file that Slipway can act on. Any error is a spec.Faults.
func load(path string) (*spec.Cluster, error) {
	cluster, err := spec.Load(path)
	if err != nil {
		return nil, err
	}
	if err := plan.Supports(cluster); err != nil {
		return nil, spec.Faults{{File: path, Message: err.Error()}}
	}
	return cluster, nil
}

func describe(c *spec.Cluster) string {
	planes := 0
	for _, host := range c.Hosts {
		if host.Role == spec.ControlPlane {
			planes++
		}
	}
	return fmt.Sprintf("%s, with Kubernetes %s on %s and %s",
		c.Name, c.Kubernetes.Version, english.Plural(planes, "control plane", ""), english.Plural(len(c.Hosts)-planes, "worker node", ""))
}
