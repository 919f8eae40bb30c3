package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // The driver.
)

// OpenSQLite opens the store in the file at path, sealed with the key in keyFile. A new store gets a new key.
func OpenSQLite(ctx context.Context, path, keyFile string) (*Store, error) {
	s, err := openSQLite(ctx, path, keyFile)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	return s, nil
}

func openSQLite(ctx context.Context, path, keyFile string) (*Store, error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	// SQLite would make the file readable by all, and gives its journals the file's mode. An existing
	// file is not opened, because closing it would drop the locks that SQLite holds on it in this process.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	settings := url.Values{
		"_txlock": {"immediate"}, // A transaction that reads first must not fail when it comes to write.
		"_pragma": {"busy_timeout(30000)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "secure_delete(on)"},
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, err
	}
	// Goroutines queue fairly for one connection; with several they would poll for SQLite's lock.
	db.SetMaxOpenConns(1)

	s, err := open(ctx, db, goose.DialectSQLite3, func(fresh bool) (sealingKey, error) { return loadKey(keyFile, fresh) })
	if err != nil {
		_ = db.Close()
	}
	return s, err
}
