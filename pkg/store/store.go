// Package store keeps what must outlive a workflow's history: clusters, submitted files, host keys,
// logs and sealed secrets. It never holds which step is next.
//
// Every query is written in the SQL that SQLite and PostgreSQL share.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// ErrNotFound is in the chain of the error for a record that does not exist.
var ErrNotFound = errors.New("not found")

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open store. It is safe for concurrent use, also by several processes.
type Store struct {
	db     *sql.DB
	sealer *sealer
	id     string
}

// open migrates db and checks key against it. The caller keeps other processes from doing the same meanwhile.
func open(ctx context.Context, db *sql.DB, dialect goose.Dialect, key func(fresh bool) (sealingKey, error)) (*Store, error) {
	if err := migrate(ctx, db, dialect); err != nil {
		return nil, err
	}
	s := &Store{db: db}
	var check []byte
	err := db.QueryRowContext(ctx, `SELECT id, key_check FROM identity`).Scan(&s.id, &check)
	fresh := errors.Is(err, sql.ErrNoRows)
	if err != nil && !fresh {
		return nil, err
	}
	k, err := key(fresh)
	if err != nil {
		return nil, err
	}
	if s.sealer, err = newSealer(k); err != nil {
		return nil, err
	}
	if fresh {
		s.id = rand.Text()
		_, err = db.ExecContext(ctx, `INSERT INTO identity VALUES (1, $1, $2)`, s.id, s.sealer.seal(nil, "identity", s.id))
		return s, err
	}
	if _, err := s.sealer.open(check, "identity", s.id); err != nil {
		return nil, errors.New("the sealing key is not the one that this store was made with: put the right key back")
	}
	return s, nil
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case current > known:
		return fmt.Errorf("its format is version %d, and this Slipway knows only %d: use a newer Slipway", current, known)
	case current < known:
		_, err = provider.Up(ctx)
	}
	return err
}

// ID tells this store from all others. Hosts remember it, and refuse commands from another.
func (s *Store) ID() string { return s.id }

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// advance adds n to a counter and returns the sum. On PostgreSQL it also locks the counter until tx ends.
func advance(ctx context.Context, tx *sql.Tx, counter string, n int) (value int64, err error) {
	err = tx.QueryRowContext(ctx, `INSERT INTO counters VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value RETURNING value`, counter, n).Scan(&value)
	return value, err
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// all runs a query and scans each of its rows.
func all[T any](ctx context.Context, q querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// first returns the first of values, or an ErrNotFound that names what was wanted.
func first[T any](values []T, err error, what string) (T, error) {
	if err == nil && len(values) > 0 {
		return values[0], nil
	}
	if err == nil {
		err = ErrNotFound
	}
	var none T
	return none, fmt.Errorf("%s: %w", what, err)
}

func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
