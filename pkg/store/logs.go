package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// LogLine is one line that a step, or a command that it ran, has printed.
type LogLine struct {
	// Seq orders the lines. The store sets it.
	Seq   int64     `json:"seq"`
	Epoch int64     `json:"operation"`
	Time  time.Time `json:"time"`
	Host  string    `json:"host,omitempty"`
	Step  string    `json:"step"`
	Text  string    `json:"text"`
	// Origin, if set, identifies the line: one that is appended again is dropped.
	Origin string `json:"-"`
}

// AppendLog adds lines to a cluster's log.
func (s *Store) AppendLog(ctx context.Context, cluster string, lines ...LogLine) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		last, err := advance(ctx, tx, "log", len(lines))
		if err != nil {
			return err
		}
		for i, line := range lines {
			if _, err := tx.ExecContext(ctx, `INSERT INTO logs VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`,
				last-int64(len(lines)-1-i), cluster, line.Epoch, line.Host, line.Step, line.Time.UnixMicro(), storable(line.Text),
				sql.NullString{String: line.Origin, Valid: line.Origin != ""}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Log returns up to limit lines of a cluster's log that come after the line numbered after.
func (s *Store) Log(ctx context.Context, cluster string, after int64, limit int) ([]LogLine, error) {
	return all(ctx, s.db, func(rows *sql.Rows) (line LogLine, err error) {
		var logged int64
		err = rows.Scan(&line.Seq, &line.Epoch, &line.Host, &line.Step, &logged, &line.Text)
		line.Time = time.UnixMicro(logged).UTC()
		return line, err
	}, `SELECT seq, epoch, host, step, logged, line FROM logs WHERE cluster = $1 AND seq > $2 ORDER BY seq LIMIT $3`,
		cluster, after, limit)
}

// storable replaces what PostgreSQL refuses in text, which a host's output may well contain.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}
