package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strconv"
	"time"

	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/node"
	"github.com/slipway-k8s/slipway/pkg/progress"
)

// Operation is the record of one run of a workflow that changes a cluster.
type Operation struct {
	// Epoch is higher than that of every operation begun before it, on any cluster.
	Epoch     int64
	Cluster   string
	Run       string
	Kind      string
	Requester string
	// State is progress.Running until the operation ends. Only its workflow knows more.
	State          progress.State
	Message        string
	Started, Ended time.Time
}

// Begin records an operation, which becomes the cluster's only writer, and returns its epoch.
// Repeating it for the same run returns the same epoch.
func (s *Store) Begin(ctx context.Context, op Operation) (epoch int64, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if epoch, err = advance(ctx, tx, "epoch", 0); err != nil {
			return err
		}
		begun, err := all(ctx, tx, column[int64], `SELECT epoch FROM operations WHERE run = $1`, op.Run)
		if err != nil {
			return err
		}
		if len(begun) > 0 {
			epoch = begun[0]
			return nil
		}
		if epoch, err = advance(ctx, tx, "epoch", 1); err != nil {
			return err
		}
		// A workflow that was terminated had no chance to record its end.
		open, err := all(ctx, tx, column[int64], `SELECT epoch FROM operations WHERE cluster = $1 AND ended = 0`, op.Cluster)
		if err != nil {
			return err
		}
		for _, earlier := range open {
			if err := end(ctx, tx, earlier, progress.Aborted, "it was terminated", op.Started); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO operations VALUES ($1, $2, $3, $4, $5, $6, '', $7, 0)`,
			epoch, op.Cluster, op.Run, op.Kind, op.Requester, progress.Running, op.Started.UnixMicro())
		return err
	})
	return epoch, err
}

// End records how an operation ended, once, and drops its facts and findings.
func (s *Store) End(ctx context.Context, epoch int64, state progress.State, message string, at time.Time) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return end(ctx, tx, epoch, state, message, at) })
}

func end(ctx context.Context, tx *sql.Tx, epoch int64, state progress.State, message string, at time.Time) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM facts WHERE epoch = $1`, epoch); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM findings WHERE scope = $1`, ScopeOf(epoch)); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE operations SET state = $1, message = $2, ended = $3 WHERE epoch = $4 AND ended = 0`,
		state, storable(message), at.UnixMicro(), epoch)
	return err
}

// LastOperation returns the operation that began last on a cluster.
func (s *Store) LastOperation(ctx context.Context, cluster string) (Operation, error) {
	operations, err := all(ctx, s.db, func(rows *sql.Rows) (op Operation, err error) {
		var started, ended int64
		err = rows.Scan(&op.Epoch, &op.Cluster, &op.Run, &op.Kind, &op.Requester, &op.State, &op.Message, &started, &ended)
		op.Started = time.UnixMicro(started).UTC()
		if ended != 0 {
			op.Ended = time.UnixMicro(ended).UTC()
		}
		return op, err
	}, `SELECT epoch, cluster, run, kind, requester, state, message, started, ended
		FROM operations WHERE cluster = $1 ORDER BY epoch DESC LIMIT 1`, cluster)
	return first(operations, err, "an operation on cluster "+cluster)
}

// CheckEpoch returns a fault.Superseded error unless epoch is the cluster's latest, and open.
func (s *Store) CheckEpoch(ctx context.Context, cluster string, epoch int64) error {
	return checkEpoch(ctx, s.db, cluster, epoch)
}

func checkEpoch(ctx context.Context, q querier, cluster string, epoch int64) error {
	// Temporal's Reset can bring a workflow back after its operation has ended.
	last, err := all(ctx, q, column[int64], `SELECT epoch FROM operations
		WHERE cluster = $1 AND (epoch > $2 OR (epoch = $2 AND ended <> 0)) ORDER BY epoch DESC LIMIT 1`, cluster, epoch)
	switch {
	case len(last) == 0:
		return err
	case last[0] == epoch:
		return fault.New(fault.Superseded, "operation %d has ended", epoch)
	default:
		return fault.New(fault.Superseded, "operation %d has taken over from operation %d", last[0], epoch)
	}
}

// asWriter runs work unless a later operation has begun, and keeps one from beginning meanwhile.
func (s *Store) asWriter(ctx context.Context, cluster string, epoch int64, work func(*sql.Tx) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := advance(ctx, tx, "epoch", 0); err != nil {
			return err
		}
		if err := checkEpoch(ctx, tx, cluster, epoch); err != nil {
			return err
		}
		return work(tx)
	})
}

// PutFacts keeps what an operation has observed on a host, until the operation ends.
func (s *Store) PutFacts(ctx context.Context, epoch int64, host string, facts *node.Facts) error {
	plain, err := json.Marshal(facts)
	if err != nil {
		return err
	}
	// Nothing would ever delete what a late worker stored after the end.
	stored, err := all(ctx, s.db, column[int64], `INSERT INTO facts SELECT epoch, $2, $3 FROM operations WHERE epoch = $1 AND ended = 0
		ON CONFLICT (epoch, host) DO UPDATE SET sealed = excluded.sealed RETURNING epoch`,
		epoch, host, s.sealer.seal(plain, "facts", strconv.FormatInt(epoch, 10), host))
	if err == nil && len(stored) == 0 {
		return fault.New(fault.Superseded, "operation %d has ended", epoch)
	}
	return err
}

// Facts returns what PutFacts stored.
func (s *Store) Facts(ctx context.Context, epoch int64, host string) (*node.Facts, error) {
	rows, err := all(ctx, s.db, column[[]byte], `SELECT sealed FROM facts WHERE epoch = $1 AND host = $2`, epoch, host)
	sealed, err := first(rows, err, "the facts of "+host)
	if err != nil {
		return nil, err
	}
	var facts node.Facts
	return &facts, s.sealer.openJSON(sealed, &facts, "facts", strconv.FormatInt(epoch, 10), host)
}
