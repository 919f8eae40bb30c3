package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/netindex"
)

// Allocate grants a request whole, or refuses it with a fault.Invalid error and changes nothing.
//
// Repeating a granted request returns the same grant. Once any of its leases was released or replaced,
// a repeat gets a fault.Superseded error with netindex.ErrReleased in its chain.
func (s *Store) Allocate(ctx context.Context, request netindex.Request) (grant netindex.Grant, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		grant, err = allocate(ctx, tx, request)
		return err
	})
	return grant, err
}

// AllocateAs is Allocate for an operation on a cluster. It is refused once a later one has begun.
func (s *Store) AllocateAs(ctx context.Context, cluster string, epoch int64, request netindex.Request) (grant netindex.Grant, err error) {
	err = s.asWriter(ctx, cluster, epoch, func(tx *sql.Tx) error {
		grant, err = allocate(ctx, tx, request)
		return err
	})
	return grant, err
}

// Preview returns what Allocate would grant, and changes nothing.
func (s *Store) Preview(ctx context.Context, request netindex.Request) (netindex.Grant, error) {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return netindex.Grant{}, err
	}
	defer func() { _ = tx.Rollback() }()
	return allocate(ctx, tx, request)
}

func allocate(ctx context.Context, tx *sql.Tx, request netindex.Request) (netindex.Grant, error) {
	if err := request.Validate(); err != nil {
		return netindex.Grant{}, err
	}
	index, err := lockIndex(ctx, tx)
	if err != nil {
		return netindex.Grant{}, err
	}
	receipts, err := all(ctx, tx, scanReceipt, `SELECT asked, granted FROM index_requests WHERE id = $1`, request.ID)
	if err != nil {
		return netindex.Grant{}, err
	}
	if len(receipts) > 0 {
		return receipts[0].redeem(index, request)
	}
	change, err := index.change(request)
	if err != nil {
		return netindex.Grant{}, err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO index_requests VALUES ($1, $2, $3)`,
		request.ID, fingerprint(request), fingerprint(change.Grant))
	return change.Grant, err
}

// receipt is what is remembered of a granted request: its fingerprint, and that of its grant.
type receipt struct{ asked, granted string }

func scanReceipt(rows *sql.Rows) (r receipt, err error) {
	err = rows.Scan(&r.asked, &r.granted)
	return r, err
}

// redeem puts the grant together again from the leases. Each of them carries the ID of the request that
// made it, so one that was released and then granted anew does not pass for the original.
func (r receipt) redeem(index netindex.Index, request netindex.Request) (netindex.Grant, error) {
	if r.asked != fingerprint(request) {
		return netindex.Grant{}, fault.New(fault.Invalid, "the request ID %s was used before, for a different request", request.ID).
			Fix("Give each request an ID of its own.")
	}
	grant := netindex.Grant{Leases: make([]netindex.Lease, len(request.Asks))}
	for i, ask := range request.Asks {
		lease, err := index.Lease(ask.Owner, ask.Name)
		if err != nil {
			return netindex.Grant{}, err
		}
		if lease != nil {
			grant.Leases[i] = *lease
		}
	}
	if r.granted != fingerprint(grant) {
		return netindex.Grant{}, fault.New(fault.Superseded, "what request %s was granted has since been %w", request.ID, netindex.ErrReleased).
			Fix("To allocate again, send a request with a new ID.")
	}
	return grant, nil
}

func fingerprint[T netindex.Request | netindex.Grant](value T) string {
	text, _ := json.Marshal(value) // Neither has a field that can fail to encode.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Release releases the leases that match a filter, which must have an owner, and returns them.
//
// It has no memory: run again later, it also releases what the owner has been granted meanwhile.
// What may be retried should use a request's Drop instead.
func (s *Store) Release(ctx context.Context, filter netindex.Filter) (released []netindex.Lease, err error) {
	err = s.withIndex(ctx, func(index index) error {
		change, err := index.change(netindex.Request{ID: "release", Drop: []netindex.Filter{filter}})
		released = change.Delete
		return err
	})
	return released, err
}

// Leases returns the leases that match a filter, by owner and then by name.
func (s *Store) Leases(ctx context.Context, filter netindex.Filter) ([]netindex.Lease, error) {
	if err := filter.Validate(); err != nil {
		return nil, err
	}
	return matchingLeases(ctx, s.db, filter)
}
