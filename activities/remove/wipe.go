package remove

import (
	"context"
	_ "embed" // for the script
	"time"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/activities/internal/shell"
	"github.com/slipway-k8s/slipway/internal/kube"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

//go:embed scripts/reset.sh
var resetScript string

func wipe(ctx context.Context, c *activities.Call, l leaver) error {
	host, err := c.Reach(ctx, l.Member)
	if err != nil {
		return err
	}
	if shared, err := sharesLogin(ctx, c, l); shared || err != nil {
		return err
	}
	// A join that was still running on the host may have put it into etcd since it left.
	if err := c.AwaitJob(ctx, host); err != nil {
		return fault.New(fault.KindOf(err), "%w", err).Fix("If the host is gone for good, abort, and apply again once its Node is NotReady.")
	}
	if l.IsControlPlane() {
		if err := leaveEtcd(ctx, c, l); err != nil {
			return err
		}
	}
	return reset(ctx, c, l.Member, l.IPs[0].String())
}

// wipeIfUp gives up on a host only if Kubernetes has lost it too: a live kubelet would register its Node again.
func wipeIfUp(ctx context.Context, c *activities.Call, l leaver) error {
	host, err := c.Reach(ctx, l.Member)
	if err != nil {
		return err
	}
	if _, err := host.Run(ctx, remote.Command{}); err != nil && ctx.Err() == nil && (l.object == nil || !kube.Reports(l.object)) {
		c.Logf(ctx, "removed without a reset, since it is down: %v", err)
		return nil
	}
	return wipe(ctx, c, l)
}

// sharesLogin reports whether the machine at the leaver's SSH address has become another member, as after a change of name and IP.
func sharesLogin(ctx context.Context, c *activities.Call, l leaver) (bool, error) {
	own, err := endpoint(ctx, c, l.Member)
	if err != nil {
		return false, err
	}
	for _, other := range l.others {
		if theirs, err := endpoint(ctx, c, other); err != nil {
			return false, err
		} else if theirs == own {
			c.Logf(ctx, "the machine at %s is now %s, and is left as it is", own, other.Name)
			return true, nil
		}
	}
	return false, nil
}

func endpoint(ctx context.Context, c *activities.Call, member node.Member) (string, error) {
	submission, err := c.Load(ctx, member.Submission)
	if err != nil {
		return "", err
	}
	return submission.Targets[member.Host].String(), nil
}

// reset leaves a host alone whose kubelet has another address than nodeIP, if that is given.
func reset(ctx context.Context, c *activities.Call, member node.Member, nodeIP string) error {
	host, err := c.Reach(ctx, member)
	if err != nil {
		return err
	}
	record, err := c.Record(ctx)
	if err != nil {
		return err
	}
	err = c.RunJob(ctx, host, remote.Job{
		Name: "reset", Script: shell.Node + shell.Units + resetScript, Timeout: 15 * time.Minute,
		Args: []string{render.ControlPlaneEndpoint(record.Spec), record.CA, string(member.Role), nodeIP},
	})
	if err == nil {
		err = host.Release(ctx)
	}
	if remote.NotOwned(err) {
		c.Logf(ctx, "left as it is, since it does not belong to %s", c.Cluster)
		return nil
	}
	return err
}
