// Package kubeadm holds the activities that run kubeadm, and those that give it and root their files.
package kubeadm

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"time"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/internal/shell"
	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/internal/pki"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

var (
	//go:embed scripts/kubeadm.sh
	kubeadmScript string
	//go:embed scripts/kubeconfig.sh
	kubeconfigScript string
)

// Register registers the package's activities.
func Register(r activities.Registry) {
	r.Step(plan.Certificates, activities.OnNode(installCertificates))
	r.Step(plan.Init, activities.OnNode(initialize))
	r.Step(plan.Join, activities.OnNode(join))
	r.Step(plan.Kubeconfig, activities.OnNode(giveRootKubeconfig))
}

func installCertificates(ctx context.Context, c *activities.Call, n activities.Node) error {
	ca, err := c.Authorities(ctx)
	if err != nil {
		return err
	}
	if _, err := n.SSH.Run(ctx, remote.Command{Script: shell.Node + `only_under "$1"`, Args: []string{ca.Digest()}}); err != nil {
		return err
	}
	var files []remote.File
	add := func(name, extension string, pair pki.Pair) {
		const dir = "/etc/kubernetes/pki/"
		files = append(files, remote.FileOf(dir+name+".key", 0o600, pair.Private), remote.FileOf(dir+name+extension, 0o644, pair.Public))
	}
	add("ca", ".crt", ca.Cluster)
	add("front-proxy-ca", ".crt", ca.FrontProxy)
	add("etcd/ca", ".crt", ca.Etcd)
	add("sa", ".pub", ca.ServiceAccount)
	return n.SSH.Upload(ctx, files...)
}

func initialize(ctx context.Context, c *activities.Call, n activities.Node) error {
	config, err := n.InitConfig()
	if err != nil {
		return err
	}
	digest, err := n.InitDigest()
	if err != nil {
		return err
	}
	done, err := holds(ctx, c, n, "initialized", digest)
	if err != nil {
		return err
	}
	if !done {
		err := run(ctx, c, n, "kubeadm-init", config, "init", digest)
		if _, failed := errors.AsType[*remote.ExitError](err); failed {
			return fault.New(fault.NeedsPerson, "%w", err).
				Fix("See journalctl -u kubelet on the host. Mend the host and retry, or correct the cluster file and apply it again.")
		}
		if err != nil {
			return err
		}
	}
	api, err := c.API(ctx, []node.Member{n.Self})
	if err != nil {
		return err
	}
	if err := c.Await(ctx, func(ctx context.Context) error { return kube.Initialized(ctx, api) }); err != nil {
		return err
	}
	return c.Store.Advance(ctx, c.Cluster, c.Epoch, node.Initialized)
}

// script returns a call of scripts/kubeadm.sh.
func script(ctx context.Context, c *activities.Call, args ...string) (remote.Command, error) {
	ca, err := c.Authorities(ctx)
	if err != nil {
		return remote.Command{}, err
	}
	return remote.Command{Script: shell.Node + kubeadmScript, Args: append([]string{ca.Digest()}, args...)}, nil
}

// holds asks the script a question, once an earlier attempt's kubeadm has ended.
func holds(ctx context.Context, c *activities.Call, n activities.Node, question ...string) (bool, error) {
	if err := c.AwaitJob(ctx, n.SSH); err != nil {
		return false, err
	}
	ask, err := script(ctx, c, append([]string{"ask"}, question...)...)
	if err != nil {
		return false, err
	}
	answer, err := n.SSH.Run(ctx, ask)
	return string(answer) == "yes\n", err
}

// run runs the script as a job.
func run(ctx context.Context, c *activities.Call, n activities.Node, name string, config []byte, args ...string) error {
	if err := installPatches(ctx, c, n); err != nil {
		return err
	}
	cmd, err := script(ctx, c, args...)
	if err != nil {
		return err
	}
	return c.RunJob(ctx, n.SSH, remote.Job{Name: name, Script: cmd.Script, Args: cmd.Args, Input: config, Timeout: 15 * time.Minute})
}

// installPatches also removes those of an earlier file, since kubeadm applies all that it finds.
func installPatches(ctx context.Context, c *activities.Call, n activities.Node) error {
	patches := n.Patches()
	prune, err := script(ctx, c, "prune", render.PatchDir)
	if err != nil {
		return err
	}
	for _, patch := range patches {
		prune.Args = append(prune.Args, patch.Path)
	}
	if _, err := n.SSH.Change(ctx, prune); err != nil {
		return err
	}
	return n.SSH.Upload(ctx, patches...)
}

func giveRootKubeconfig(ctx context.Context, c *activities.Call, n activities.Node) error {
	path, err := n.SSH.Change(ctx, remote.Command{Script: shell.Node + kubeconfigScript, Args: []string{render.ControlPlaneEndpoint(n.Spec)}})
	if err == nil {
		c.Logf(ctx, "root's kubeconfig is %s", path)
	}
	return err
}
