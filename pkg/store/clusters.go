package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/slipway-k8s/slipway/pkg/node"
)

// Cluster is the record of a cluster whose plan was accepted.
type Cluster struct {
	Name string
	// Submission is the last one that was accepted.
	Submission string
	Phase      node.Phase
}

// Cluster returns a cluster's record.
func (s *Store) Cluster(ctx context.Context, name string) (Cluster, error) {
	clusters, err := all(ctx, s.db, scanCluster, `SELECT name, submission, phase FROM clusters WHERE name = $1`, name)
	return first(clusters, err, "cluster "+name)
}

func scanCluster(rows *sql.Rows) (c Cluster, err error) {
	err = rows.Scan(&c.Name, &c.Submission, &c.Phase)
	return c, err
}

// Names returns, in order, the clusters that have a record or an operation that has not ended.
func (s *Store) Names(ctx context.Context) ([]string, error) {
	return all(ctx, s.db, column[string],
		`SELECT name FROM clusters UNION SELECT cluster FROM operations WHERE ended = 0 ORDER BY 1`)
}

// Members returns a cluster's members, in the order in which they were accepted.
func (s *Store) Members(ctx context.Context, cluster string) ([]node.Member, error) {
	return all(ctx, s.db, func(rows *sql.Rows) (m node.Member, err error) {
		record, err := column[[]byte](rows)
		if err != nil {
			return m, err
		}
		err = json.Unmarshal(record, &m)
		return m, err
	}, `SELECT record FROM members WHERE cluster = $1 ORDER BY position`, cluster)
}

// Accept makes a submission and its members the cluster's own.
func (s *Store) Accept(ctx context.Context, cluster string, epoch int64, submission string, members []node.Member) error {
	return s.asWriter(ctx, cluster, epoch, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO clusters VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET submission = excluded.submission`, cluster, submission, node.Planned); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM members WHERE cluster = $1`, cluster); err != nil {
			return err
		}
		for position, member := range members {
			record, err := json.Marshal(member)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO members VALUES ($1, $2, $3, $4)`,
				cluster, member.Name, position, string(record)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Advance moves a cluster on to a phase, and never back.
func (s *Store) Advance(ctx context.Context, cluster string, epoch int64, phase node.Phase) error {
	return s.asWriter(ctx, cluster, epoch, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE clusters SET phase = $1 WHERE name = $2 AND phase <> $3 AND $1 <> $4`,
			phase, cluster, node.Created, node.Planned)
		return err
	})
}

// Dismiss takes a member off a cluster's record, with the host key pinned for its endpoint, so that the
// machine can be reinstalled and added again.
func (s *Store) Dismiss(ctx context.Context, cluster string, epoch int64, member, endpoint string) error {
	return s.asWriter(ctx, cluster, epoch, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM members WHERE cluster = $1 AND name = $2`, cluster, member); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM host_keys WHERE cluster = $1 AND endpoint = $2`, cluster, endpoint)
		return err
	})
}

// Forget deletes a cluster with its secrets, submissions and host keys. Its operations and logs stay.
func (s *Store) Forget(ctx context.Context, cluster string, epoch int64) error {
	return s.asWriter(ctx, cluster, epoch, func(tx *sql.Tx) error {
		for _, statement := range []string{
			`DELETE FROM members WHERE cluster = $1`,
			`DELETE FROM clusters WHERE name = $1`,
			`DELETE FROM submissions WHERE cluster = $1`,
			`DELETE FROM secrets WHERE cluster = $1`,
			`DELETE FROM host_keys WHERE cluster = $1`,
		} {
			if _, err := tx.ExecContext(ctx, statement, cluster); err != nil {
				return err
			}
		}
		return nil
	})
}
