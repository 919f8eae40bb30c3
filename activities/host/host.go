// Package host holds the activities that observe a host and set up its system.
package host

import (
	"context"
	_ "embed" // for the scripts
	"time"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/internal/shell"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

var (
	//go:embed scripts/vacant.sh
	vacantScript string
	//go:embed scripts/packages.sh
	packagesScript string
)

// Register registers the package's activities.
func Register(r activities.Registry) {
	r.Step(plan.Observe, observe)
	r.Step(ObserveBriefly, observeBriefly)
	r.Step(plan.Claim, activities.OnNode(claim))
	r.Step(plan.Packages, activities.OnNode(installPackages))
	r.Step(plan.System, activities.OnNode(setUpSystem))
	r.Step(plan.Programs, activities.OnNode(installPrograms))
	r.Step(plan.Network, activities.OnNode(setUpNetwork))
}

// claim looks again, because the facts may be days old if the step was parked.
func claim(ctx context.Context, _ *activities.Call, n activities.Node) error {
	if _, err := n.SSH.Run(ctx, remote.Command{Script: shell.Node + vacantScript}); err != nil {
		return err
	}
	return n.SSH.Claim(ctx)
}

func installPackages(ctx context.Context, c *activities.Call, n activities.Node) error {
	return c.RunJob(ctx, n.SSH, remote.Job{Name: "packages", Script: packagesScript, Timeout: 15 * time.Minute})
}

func setUpSystem(ctx context.Context, _ *activities.Call, n activities.Node) error {
	return configure(ctx, n, n.System(), "restart", render.BootUnit)
}

// installPrograms never restarts the kubelet: the planner allows no other version on a node that has joined.
func installPrograms(ctx context.Context, c *activities.Call, n activities.Node) error {
	if err := c.Install(ctx, n.SSH, n.Kubernetes()); err != nil {
		return err
	}
	return configure(ctx, n, n.Kubelet(), "start", render.KubeletUnit)
}

func setUpNetwork(ctx context.Context, _ *activities.Call, n activities.Node) error {
	files, err := n.Bridge()
	if err != nil {
		return err
	}
	return configure(ctx, n, files, "restart", render.NetworkUnit, render.NetworkTimer)
}

// configure uploads files, and then starts or restarts the units that read them.
func configure(ctx context.Context, n activities.Node, files []remote.File, verb string, units ...string) error {
	if err := n.SSH.Upload(ctx, files...); err != nil {
		return err
	}
	_, err := n.SSH.Change(ctx, remote.Command{
		Script: shell.Units + `for name in "${@:2}"; do unit "$1" "$name"; done`,
		Args:   append([]string{verb}, units...),
	})
	return err
}
