package alloc

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/slipway-k8s/slipway/activities"
	"github.com/slipway-k8s/slipway/internal/portcheck"
	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/plan"
	"github.com/slipway-k8s/slipway/pkg/spec"
)

// rangeRequest asks for the pod ranges, and then the Service ranges.
func rangeRequest(id string, in plan.Input) netindex.Request {
	owner, founded := netindex.ClusterOwner(in.Spec.Name), in.Record.Phase.HoldsData()
	var networks []netip.Prefix
	for _, facts := range in.Facts {
		founded = founded || facts.EtcdData
		networks = append(networks, facts.Networks()...)
	}
	slices.SortFunc(networks, netip.Prefix.Compare)
	networks = slices.Compact(networks)

	request := netindex.Request{ID: id, Drop: []netindex.Filter{{Owner: owner, Kind: netindex.KindRange}}}
	add := func(name string, ranges spec.Ranges) {
		for i, r := range ranges {
			ask := netindex.Ask{Owner: owner, Name: rangeName(name, i), Fixed: founded, Range: &netindex.RangeAsk{CIDR: r.CIDR, Pool: r.Pool, Size: r.Size}}
			if r.MaxServices != 0 {
				ask.Range = &netindex.RangeAsk{CarveFrom: rangeName("pods", i), MaxServices: r.MaxServices}
			}
			// The hosts of a cluster that exists are on its own pod network.
			if r.Pool != "" && !founded {
				ask.Avoid = networks
			}
			request.Asks = append(request.Asks, ask)
		}
	}
	add("pods", in.Spec.Network.PodCIDR)
	add("services", in.Spec.Network.ServiceCIDR)
	return request
}

func rangeName(name string, family int) string {
	if family == 0 {
		return name
	}
	return name + "/secondary"
}

// portRequest asks for the ports that Kubernetes and the network plugin take on each member. It returns nil for
// a plan that is about to be refused, since the planner explains better than a collision would.
func portRequest(ctx context.Context, c *activities.Call, id string, in plan.Input) (*netindex.Request, error) {
	made, refusal := plan.Make(in)
	if refusal != nil {
		return nil, nil //nolint:nilerr // See above.
	}
	request := &netindex.Request{ID: id, Drop: []netindex.Filter{{Owner: netindex.ClusterOwner(c.Cluster), Name: "kubernetes"}}}
	for _, member := range made.Members {
		scope, err := scopeOf(ctx, c, member)
		if err != nil {
			return nil, err
		}
		ask := &netindex.PortsAsk{Host: netindex.Host{Addresses: []netindex.HostAddress{{IP: member.IPs[0]}}}}
		for _, port := range portcheck.PortsOf(member.Role, in.Spec.Network.Plugin, in.Spec.Etcd.External == nil) {
			ask.Ports = append(ask.Ports, netindex.Port{Number: port.Number, Protocol: netindex.Protocol(port.Protocol)})
		}
		request.Asks = append(request.Asks, netindex.Ask{Owner: netindex.HostOwner(c.Cluster, member.Name), Name: "kubernetes", Scope: scope, Ports: ask})
	}
	return request, nil
}

// scopeOf tells sites apart: a node's address is unique only where SSH goes straight to it.
func scopeOf(ctx context.Context, c *activities.Call, member node.Member) (string, error) {
	submission, err := c.Load(ctx, member.Submission)
	if err != nil {
		return "", err
	}
	target := submission.Targets[member.Host]
	if ip, _ := netip.ParseAddr(target.Address); target.Bastion == nil && slices.Contains(member.IPs, ip) {
		return "", nil
	}
	way := cmp.Or(target.Bastion, &target)
	return fmt.Sprint(way.Address, ":", way.Port), nil
}
