// Package container holds the activities that install and configure containerd, and those that need its images.
package container

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"strconv"
	"time"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/internal/shell"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

var (
	//go:embed scripts/start.sh
	startScript string
	//go:embed scripts/pull.sh
	pullScript string
	//go:embed scripts/balancer.sh
	balancerScript string
	//go:embed scripts/images.sh
	imagesScript string
)

// Register registers the package's activities.
func Register(r activities.Registry) {
	r.Step(plan.Runtime, activities.OnNode(install))
	r.Step(plan.Containerd, activities.OnNode(configure))
	r.Step(plan.Balancer, activities.OnNode(runBalancer))
	r.Step(plan.Images, activities.OnNode(pullImages))
}

func install(ctx context.Context, c *activities.Call, n activities.Node) error {
	// Stopped first, the old version cannot be taken for the new one after an interruption.
	if n.Facts.Has("containerd") && n.ReplacesContainerd() {
		stop := `! systemctl -q is-active "$1" || systemctl stop "$1"`
		if _, err := n.SSH.Change(ctx, remote.Command{Script: stop, Args: []string{render.ContainerdUnit}}); err != nil {
			return err
		}
	}
	return c.Install(ctx, n.SSH, n.Runtime())
}

func configure(ctx context.Context, _ *activities.Call, n activities.Node) error {
	config, others, err := n.Containerd()
	if err != nil {
		return err
	}
	if err := check(ctx, n, config); err != nil {
		return err
	}
	if err := n.SSH.Upload(ctx, append(others, config)...); err != nil {
		return err
	}
	_, err = n.SSH.Change(ctx, remote.Command{Script: shell.Units + startScript, Args: []string{config.Path, render.ContainerdRunningPath}})
	if shell.Exited(err, shell.ExitRefused) {
		return refused(err)
	}
	return err
}

// check lets containerd read a configuration before it replaces one that works.
func check(ctx context.Context, n activities.Node, config remote.File) error {
	content, err := config.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = n.SSH.Run(ctx, remote.Command{Stdin: content, Script: `file=$(mktemp -p /run)
trap 'rm "$file"' EXIT
cat >"$file"
containerd --config "$file" config dump >/dev/null`})
	if _, exited := errors.AsType[*remote.ExitError](err); exited {
		return refused(err)
	}
	return err
}

func refused(err error) error {
	return fault.New(fault.NeedsPerson, "containerd does not work with this configuration: %w", err).
		Fix("Correct containerd.config in the cluster file and apply it again, or mend the host and retry.")
}

func pullImages(ctx context.Context, c *activities.Call, n activities.Node) error {
	config, err := n.ClusterConfig()
	if err != nil {
		return err
	}
	pause, err := render.PauseImage(n.Spec)
	if err != nil {
		return err
	}
	return c.RunJob(ctx, n.SSH, remote.Job{
		Name: "images", Script: pullScript + imagesScript, Args: []string{pause, strconv.FormatBool(n.Self.IsControlPlane())},
		Input: config, Timeout: 45 * time.Minute,
	})
}

func runBalancer(ctx context.Context, c *activities.Call, n activities.Node) error {
	config, unit := n.Balancer()
	if err := n.SSH.Upload(ctx, config, unit); err != nil {
		return err
	}
	err := c.RunJob(ctx, n.SSH, remote.Job{
		Name: "balancer", Script: shell.Units + pullScript + balancerScript, Timeout: 15 * time.Minute,
		Args: []string{n.Spec.Images.HAProxy, config.Path, render.BalancerLoadedPath, strconv.Itoa(render.BalancerPort)},
	})
	if shell.Exited(err, shell.ExitRefused) {
		return fault.New(fault.NeedsPerson, "%w", err).Fix("Set images.haproxy to an image that is laid out like the official one, and apply again.")
	}
	return err
}
