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

	request := netindex.Request{ID: id, Drop: inAnyFamily(owner, "pods", "services")}
	add := func(name string, ranges spec.Ranges) {
		for i, r := range ranges {
			ask := netindex.Ask{Owner: owner, Name: leaseName(name, i), Fixed: founded, Range: &netindex.RangeAsk{CIDR: r.CIDR, Pool: r.Pool, Size: r.Size}}
			if r.MaxServices != 0 {
				ask.Range = &netindex.RangeAsk{CarveFrom: leaseName("pods", i), MaxServices: r.MaxServices}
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

func leaseName(name string, family int) string {
	if family == 0 {
		return name
	}
	return name + "/secondary"
}

func inAnyFamily(owner netindex.Owner, names ...string) (filters []netindex.Filter) {
	for _, name := range names {
		filters = append(filters, netindex.Filter{Owner: owner, Name: leaseName(name, 0)}, netindex.Filter{Owner: owner, Name: leaseName(name, 1)})
	}
	return filters
}

// portRequest asks for the ports that Kubernetes and the network plugin take on each member. It returns nil for
// a plan that is about to be refused, since the planner explains better than a collision would.
func portRequest(ctx context.Context, c *activities.Call, id string, in plan.Input) (*netindex.Request, error) {
	made, refusal := plan.Make(in)
	if refusal != nil {
		return nil, nil //nolint:nilerr // See above.
	}
	request := &netindex.Request{ID: id, Drop: inAnyFamily(netindex.ClusterOwner(c.Cluster), "kubernetes")}
	for _, member := range made.Members {
		scope, err := scopeOf(ctx, c, member, in.Facts[member.Host])
		if err != nil {
			return nil, err
		}
		var ports []netindex.Port
		for _, port := range portcheck.PortsOf(member.Role, in.Spec.Network.Plugin, in.Spec.Etcd.External == nil) {
			ports = append(ports, netindex.Port{Number: port.Number, Protocol: netindex.Protocol(port.Protocol)})
		}
		for family, ip := range member.IPs {
			request.Asks = append(request.Asks, netindex.Ask{
				Owner: netindex.HostOwner(c.Cluster, member.Name), Name: leaseName("kubernetes", family), Scope: scope,
				Ports: &netindex.PortsAsk{Host: netindex.Host{Addresses: []netindex.HostAddress{{IP: ip}}}, Ports: ports},
			})
		}
	}
	return request, nil
}

// scopeOf tells sites apart: a node's address is unique only where SSH goes straight to it.
func scopeOf(ctx context.Context, c *activities.Call, member node.Member, facts *node.Facts) (string, error) {
	submission, err := c.Load(ctx, member.Submission)
	if err != nil {
		return "", err
	}
	target := submission.Targets[member.Host]
	literal, _ := netip.ParseAddr(target.Address)
	direct := slices.ContainsFunc(member.IPs, func(ip netip.Addr) bool {
		return ip == literal || (facts != nil && slices.Contains(facts.Resolved, ip))
	})
	if direct && target.Bastion == nil {
		return "", nil
	}
	way := cmp.Or(target.Bastion, &target)
	return fmt.Sprint(way.Address, ":", way.Port), nil
}
