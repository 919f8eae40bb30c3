// Package alloc holds the activities that draw on the store's index of ranges and ports.
//
// Those that allocate are local activities. One runs again if its worker dies, so each
// request has an ID that a repeat shares.
package alloc

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"go.temporal.io/sdk/activity"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
	"github.com/slipway-k8s/slipway/pkg/store"
)

// Reserve is the name of the local activity that takes a netindex.Request and returns its Grant.
const Reserve = "reserve"

// Register registers the package's activities.
func Register(r activities.Registry) {
	activities.Question(r, plan.Allocate, allocate)
	activities.Question(r, NodePorts, nodePorts)
	r.RegisterActivityWithOptions(func(ctx context.Context, request netindex.Request) (netindex.Grant, error) {
		grant, err := r.Env.Store.Allocate(ctx, request)
		return grant, activities.Failure(err)
	}, activity.RegisterOptions{Name: Reserve})
}

// Round is the argument of plan.Allocate.
type Round struct {
	activities.Scope
	// Number tells one of an operation's requests from another.
	Number int `json:"number"`
}

// Allocation is its result.
type Allocation struct {
	// Submission is the ID of the submitted file with these ranges filled in.
	Submission string         `json:"submission"`
	Pods       []netip.Prefix `json:"pods"`
	Services   []netip.Prefix `json:"services"`
}

func allocate(ctx context.Context, c *activities.Call, round Round) (Allocation, error) {
	in, err := c.PlanInput(ctx, round.Scope)
	if err != nil {
		return Allocation{}, err
	}
	if in.Record.Phase.HoldsData() && len(in.Spec.Network.PodCIDR) != len(in.Record.Spec.Network.PodCIDR) {
		return Allocation{}, unchangeable(c.Cluster, errors.New("it would gain or lose an IP family"))
	}
	// The hosts' addresses depend on the IP families, which only the ranges tell.
	id := fmt.Sprintf("operation/%d/round/%d", c.Epoch, round.Number)
	grant, err := c.Store.AllocateAs(ctx, c.Cluster, c.Epoch, rangeRequest(id+"/ranges", in))
	if in.Spec, err = withRanges(in.Spec, grant, err); err != nil {
		return Allocation{}, err
	}
	ports, err := portRequest(ctx, c, id+"/ports", in)
	if err != nil {
		return Allocation{}, err
	}
	if ports != nil {
		if _, err := c.Store.AllocateAs(ctx, c.Cluster, c.Epoch, *ports); err != nil {
			return Allocation{}, err
		}
	}

	submission, err := c.Spec(ctx)
	if err != nil {
		return Allocation{}, err
	}
	result := Allocation{Pods: in.Spec.Network.PodCIDR.Prefixes(), Services: in.Spec.Network.ServiceCIDR.Prefixes()}
	result.Submission, err = c.Store.Submit(ctx, &spec.Submission{Cluster: *in.Spec, Targets: submission.Targets})
	return result, err
}

// Preview returns the cluster file with the ranges that it would get now, and allocates nothing.
func Preview(ctx context.Context, c *activities.Call, in plan.Input) (*spec.Cluster, error) {
	if c.Writes() {
		return in.Spec, nil // An operation has allocated by now.
	}
	grant, err := c.Store.Preview(ctx, rangeRequest(c.Check, in))
	return withRanges(in.Spec, grant, err)
}

func withRanges(cluster *spec.Cluster, grant netindex.Grant, err error) (*spec.Cluster, error) {
	if errors.Is(err, netindex.ErrFixed) {
		return nil, unchangeable(cluster.Name, errors.Unwrap(err))
	}
	if err != nil {
		return nil, err
	}
	ranges := make([]netip.Prefix, len(grant.Leases))
	for i, lease := range grant.Leases {
		ranges[i] = lease.Range
	}
	pods := len(cluster.Network.PodCIDR)
	if cluster, err = cluster.WithRanges(ranges[:pods], ranges[pods:]); err != nil {
		return nil, &fault.Error{Kind: fault.Invalid, Cause: err}
	}
	return cluster, nil
}

func unchangeable(cluster string, why error) error {
	return fault.New(fault.Invalid, "network.podCIDR cannot change on a cluster that exists, nor can network.serviceCIDR: %w", why).
		Fix("Put them back, or start over with: slipway reset %s", cluster)
}

// Release frees, at an operation's end, what was allocated for a cluster or a host that is not on record: because
// it was reset, or because no plan for it was accepted. If a later operation has begun, that one decides.
func Release(ctx context.Context, s *store.Store, cluster string, epoch int64) error {
	members, err := s.Members(ctx, cluster)
	if err != nil {
		return err
	}
	leases, err := s.Leases(ctx, netindex.Filter{Owner: netindex.ClusterOwner(cluster)})
	if err != nil {
		return err
	}
	kept := map[netindex.Owner]bool{}
	for _, member := range members {
		kept[netindex.HostOwner(cluster, member.Name)] = true
	}
	request := netindex.Request{ID: fmt.Sprintf("operation/%d/release", epoch)}
	for _, lease := range leases {
		isHost := strings.HasPrefix(string(lease.Owner), string(netindex.HostOwner(cluster, "")))
		if len(members) == 0 || (isHost && !kept[lease.Owner]) {
			request.Drop = append(request.Drop, netindex.Filter{Owner: lease.Owner, Name: lease.Name})
		}
	}
	if len(request.Drop) == 0 {
		return nil
	}
	_, err = s.AllocateAs(ctx, cluster, epoch, request)
	if fault.KindOf(err) == fault.Superseded {
		return nil
	}
	return err
}
