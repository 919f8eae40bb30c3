package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/netindex"
)

// AddPool adds a pool that overlaps no other. Adding the very same pool again does nothing.
func (s *Store) AddPool(ctx context.Context, pool netindex.Pool) error {
	return s.withIndex(ctx, func(index index) error {
		others, err := index.Pools()
		if err != nil {
			return err
		}
		if err := pool.Validate(others...); err != nil {
			return err
		}
		return index.exec(`INSERT INTO pools VALUES ($1, $2) ON CONFLICT DO NOTHING`, pool.Name, pool.CIDR.String())
	})
}

// Pools returns the pools, by name.
func (s *Store) Pools(ctx context.Context) ([]netindex.Pool, error) { return allPools(ctx, s.db) }

// RemovePool removes a pool from which nothing is drawn. For one that does not exist it returns a
// fault.Invalid error with ErrNotFound in its chain.
func (s *Store) RemovePool(ctx context.Context, name string) error {
	return s.withIndex(ctx, func(index index) error {
		pools, err := index.Pools()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(pools, func(pool netindex.Pool) bool { return pool.Name == name }) {
			return fault.New(fault.Invalid, "pool %q: %w", name, ErrNotFound).Fix("`slipway alloc pool list` shows the pools.")
		}
		drawn, err := leasesWhere(ctx, index.tx, `pool = $1 LIMIT 1`, name)
		if err != nil {
			return err
		}
		if len(drawn) > 0 {
			return fault.New(fault.Invalid, "pool %s is in use: %s was drawn from it by %s (%s)", name, drawn[0], drawn[0].Owner, drawn[0].Name).
				Fix("Release its leases first; `slipway alloc list` shows them.")
		}
		return index.exec(`DELETE FROM pools WHERE name = $1`, name)
	})
}

func allPools(ctx context.Context, q querier) ([]netindex.Pool, error) {
	pools, err := all(ctx, q, func(rows *sql.Rows) (pool netindex.Pool, err error) {
		var cidr []byte
		if err := rows.Scan(&pool.Name, &cidr); err != nil {
			return pool, err
		}
		err = pool.CIDR.UnmarshalText(cidr)
		return pool, err
	}, `SELECT name, cidr FROM pools`)
	slices.SortFunc(pools, func(a, b netindex.Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools, err
}
