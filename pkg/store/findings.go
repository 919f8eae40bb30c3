package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Findings are what the stages of a check hand to each other, which would be too much for a history.
// Those of an operation go when it ends.

// abandonedAfter is the age at which a finding is taken to belong to a check whose command was killed.
const abandonedAfter = 24 * time.Hour

// ScopeOf returns the scope of an operation's findings.
func ScopeOf(epoch int64) string { return fmt.Sprint("operation/", epoch) }

// PutFinding seals a value as JSON, and replaces any of the same name.
func (s *Store) PutFinding(ctx context.Context, scope, name string, value any) error {
	plain, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(ctx, `INSERT INTO findings VALUES ($1, $2, $3, $4)
		ON CONFLICT (scope, name) DO UPDATE SET stored = excluded.stored, sealed = excluded.sealed`,
		scope, name, time.Now().UnixMicro(), s.sealer.seal(plain, "finding", scope, name))
	return err
}

// Finding reads what PutFinding stored into value.
func (s *Store) Finding(ctx context.Context, scope, name string, value any) error {
	rows, err := all(ctx, s.db, column[[]byte], `SELECT sealed FROM findings WHERE scope = $1 AND name = $2`, scope, name)
	sealed, err := first(rows, err, "the finding "+name)
	if err != nil {
		return err
	}
	return s.sealer.openJSON(sealed, value, "finding", scope, name)
}

// DropFindings deletes the findings of a scope, and any that were abandoned.
func (s *Store) DropFindings(ctx context.Context, scope string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM findings WHERE scope = $1 OR stored < $2`, scope, time.Now().Add(-abandonedAfter).UnixMicro())
	return err
}
