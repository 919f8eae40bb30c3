package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway-k8s/slipway/pkg/netindex"
)

// index is the netindex.Index of a transaction that holds the index's lock. It lives no longer than that
// transaction, and carries its context so that netindex needs none.
type index struct {
	ctx context.Context
	tx  *sql.Tx
}

func lockIndex(ctx context.Context, tx *sql.Tx) (index, error) {
	_, err := advance(ctx, tx, "index", 0)
	return index{ctx, tx}, err
}

func (s *Store) withIndex(ctx context.Context, work func(index) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		index, err := lockIndex(ctx, tx)
		if err != nil {
			return err
		}
		return work(index)
	})
}

func (x index) Pools() ([]netindex.Pool, error) { return allPools(x.ctx, x.tx) }

func (x index) Lease(owner netindex.Owner, name string) (*netindex.Lease, error) {
	leases, err := leasesWhere(x.ctx, x.tx, `owner = $1 AND name = $2`, string(owner), name)
	if len(leases) == 0 {
		return nil, err
	}
	return &leases[0], err
}

func (x index) Leases(filter netindex.Filter) ([]netindex.Lease, error) {
	return matchingLeases(x.ctx, x.tx, filter)
}

func (x index) Tenants(place string) ([]netindex.Lease, error) {
	return leasesWhere(x.ctx, x.tx, `place = $1`, place)
}

func (x index) Page(key string) ([]byte, error) {
	pages, err := all(x.ctx, x.tx, column[[]byte], `SELECT data FROM index_pages WHERE name = $1`, key)
	if len(pages) == 0 {
		return nil, err
	}
	return pages[0], err
}

// change chooses for a request, and writes the outcome.
func (x index) change(request netindex.Request) (netindex.Change, error) {
	change, err := netindex.Choose(x, request)
	if err != nil {
		return change, err
	}
	for _, lease := range change.Delete {
		if err := x.exec(`DELETE FROM leases WHERE owner = $1 AND name = $2`, string(lease.Owner), lease.Name); err != nil {
			return change, err
		}
	}
	for _, lease := range change.Insert {
		if err := x.insertLease(lease); err != nil {
			return change, err
		}
	}
	for _, page := range change.Pages {
		if err := x.putPage(page); err != nil {
			return change, err
		}
	}
	return change, nil
}

func (x index) insertLease(lease netindex.Lease) error {
	record, err := json.Marshal(lease)
	if err != nil {
		return err
	}
	return x.exec(`INSERT INTO leases VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		string(lease.Owner), lease.Name, string(lease.Owner.Root()), string(lease.Kind),
		sql.NullString{String: lease.Pool, Valid: lease.Pool != ""}, lease.Place(), string(record))
}

func (x index) putPage(page netindex.Page) error {
	if len(page.Data) == 0 {
		return x.exec(`DELETE FROM index_pages WHERE name = $1`, page.Key)
	}
	return x.exec(`INSERT INTO index_pages VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = excluded.data`, page.Key, page.Data)
}

func (x index) exec(statement string, args ...any) error {
	_, err := x.tx.ExecContext(x.ctx, statement, args...)
	return err
}

func matchingLeases(ctx context.Context, q querier, filter netindex.Filter) ([]netindex.Lease, error) {
	condition, args := "TRUE", []any{}
	and := func(column, value string) {
		if value != "" {
			args = append(args, value)
			condition += fmt.Sprintf(" AND %s = $%d", column, len(args))
		}
	}
	if filter.Owner == filter.Owner.Root() {
		and("root", string(filter.Owner))
	} else {
		and("owner", string(filter.Owner))
	}
	and("name", filter.Name)
	and("kind", string(filter.Kind))
	and("pool", filter.Pool)
	return leasesWhere(ctx, q, condition, args...)
}

func leasesWhere(ctx context.Context, q querier, condition string, args ...any) ([]netindex.Lease, error) {
	leases, err := all(ctx, q, scanLease, `SELECT record FROM leases WHERE `+condition, args...)
	// ORDER BY would follow the collation of the database.
	slices.SortFunc(leases, func(a, b netindex.Lease) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Name, b.Name))
	})
	return leases, err
}

func scanLease(rows *sql.Rows) (lease netindex.Lease, err error) {
	record, err := column[[]byte](rows)
	if err != nil {
		return lease, err
	}
	err = json.Unmarshal(record, &lease)
	return lease, err
}
