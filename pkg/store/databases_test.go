package store

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
)

// eachDatabase runs test on a new, empty store in SQLite, and on another in PostgreSQL.
func eachDatabase(t *testing.T, test func(t *testing.T, s *Store)) {
	t.Helper()
	eachOpener(t, func(t *testing.T, open opener) {
		test(t, open.must(t, filepath.Join(t.TempDir(), "key")))
	})
}

// opener opens one database, as often as it is called.
type opener func(keyFile string) (*Store, error)

// must returns a store that is closed when the test ends.
func (open opener) must(t *testing.T, keyFile string) *Store {
	t.Helper()
	s, err := open(keyFile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// eachOpener is eachDatabase for tests that open the store themselves.
func eachOpener(t *testing.T, test func(t *testing.T, open opener)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "store.db")
		test(t, func(keyFile string) (*Store, error) { return OpenSQLite(t.Context(), path, keyFile) })
	})
	t.Run("postgres", func(t *testing.T) {
		source := newPostgresDatabase(t)
		test(t, func(keyFile string) (*Store, error) {
			db, err := sql.Open("pgx", source)
			if err != nil {
				return nil, err
			}
			db.SetMaxOpenConns(16)
			s, err := open(t.Context(), db, goose.DialectPostgres, func(fresh bool) (sealingKey, error) { return loadKey(keyFile, fresh) })
			if err != nil {
				_ = db.Close()
			}
			return s, err
		})
	})
}
