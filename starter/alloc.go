package starter

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-k8s/slipway/pkg/netindex"
	"github.com/slipway-k8s/slipway/pkg/store"
	"github.com/slipway-k8s/slipway/starter/internal/view"
)

func (a *app) allocCommand() *cobra.Command {
	var filter netindex.Filter
	list := a.onStore("list [OWNER]", "List what is allocated", cobra.MaximumNArgs(1), func(ctx context.Context, s *store.Store, args []string) error {
		if len(args) > 0 {
			filter.Owner = ownerOf(args[0])
		}
		leases, err := s.Leases(ctx, filter)
		if err != nil {
			return err
		}
		return a.reportLeases(leases)
	})
	list.Flags().StringVar(&filter.Pool, "pool", "", "only what was drawn from this `pool`")

	release := a.onStore("release OWNER", "Release a reservation, or what another owner holds", cobra.ExactArgs(1),
		func(ctx context.Context, s *store.Store, args []string) error {
			filter.Owner = ownerOf(args[0])
			return a.release(ctx, s, filter)
		})
	release.Flags().StringVar(&filter.Name, "name", "", "only the lease of this `name`")

	return parent("alloc", "Manage the index of address ranges, addresses and ports",
		parent("pool", "Manage the pools that ranges are drawn from",
			a.onStore("add NAME CIDR", "Add a pool", cobra.ExactArgs(2), a.addPool),
			a.reporting(a.onStore("list", "List the pools", cobra.NoArgs, a.listPools)),
			a.onStore("remove NAME", "Remove a pool from which nothing is drawn", cobra.ExactArgs(1),
				func(ctx context.Context, s *store.Store, args []string) error { return s.RemovePool(ctx, args[0]) }),
		),
		a.reporting(list), a.reporting(a.reserveCommand()), a.reporting(release))
}

// onStore returns a command that works on the store alone.
func (a *app) onStore(use, short string, args cobra.PositionalArgs, body func(context.Context, *store.Store, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: a.run(func(ctx context.Context, args []string) error {
		s, err := a.openStore(ctx)
		if err != nil {
			return err
		}
		return body(ctx, s, args)
	})}
}

// ownerOf takes a bare name for that of a reservation.
func ownerOf(text string) netindex.Owner {
	if strings.Contains(text, "/") {
		return netindex.Owner(text)
	}
	return netindex.ReservationOwner(text)
}

func (a *app) addPool(ctx context.Context, s *store.Store, args []string) error {
	cidr, err := netip.ParsePrefix(args[1])
	if err != nil {
		return exit(exitInvalid, "%q is not a range such as 10.128.0.0/9.", args[1])
	}
	return s.AddPool(ctx, netindex.Pool{Name: args[0], CIDR: cidr})
}

func (a *app) listPools(ctx context.Context, s *store.Store, _ []string) error {
	pools, err := s.Pools(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"POOL", "RANGE"}}
	for _, pool := range pools {
		rows = append(rows, []string{pool.Name, pool.CIDR.String()})
	}
	return a.report(append([]netindex.Pool{}, pools...), func() string { return view.Table(rows) })
}

func (a *app) release(ctx context.Context, s *store.Store, filter netindex.Filter) error {
	// Another cluster would be given the ranges that this one runs on.
	clusters, err := s.Names(ctx)
	if err != nil {
		return err
	}
	if name, isCluster := strings.CutPrefix(string(filter.Owner.Root()), "cluster/"); isCluster && slices.Contains(clusters, name) {
		return exit(exitInvalid, "The cluster %s exists or is being created, and uses what it holds. That is released by: slipway reset %[1]s", name)
	}
	released, err := s.Release(ctx, filter)
	if err != nil {
		return err
	}
	if len(released) == 0 {
		a.sayf("%s holds nothing of the kind. See: slipway alloc list", filter.Owner)
	}
	return a.reportLeases(released)
}

func (a *app) reportLeases(leases []netindex.Lease) error {
	rows := [][]string{{"OWNER", "NAME", "KIND", "VALUE", "POOL", "SCOPE"}}
	for _, l := range leases {
		rows = append(rows, []string{string(l.Owner), l.Name, string(l.Kind), l.String(), cmp.Or(l.Pool, "-"), cmp.Or(l.Scope, "-")})
	}
	return a.report(append([]netindex.Lease{}, leases...), func() string { return view.Table(rows) })
}
