package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
	schema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
)

// Temporal's SQLite schema has no version check, so the file's header gets a
// stamp. A release that migrates the file must checkpoint its new stamp first:
// older releases read the header alone, not the write-ahead log.
const (
	applicationID = 0x534c5054 // "SLPT"
	formatVersion = 1
)

const (
	namespace = "default"
	retention = 10 * 365 * 24 * time.Hour // finished workflows are the record of who did what
)

// sqlConfig tells Temporal how to open the file.
func sqlConfig(path string) *config.SQL {
	return &config.SQL{
		PluginName:   sqlite.PluginName,
		DatabaseName: (&url.URL{Path: path}).EscapedPath(), // it becomes part of a file: URI
		ConnectAttributes: map[string]string{
			"mode":         "rw",
			"journal_mode": "wal",
			"synchronous":  "full", // a step that was acknowledged survives a power cut
			"busy_timeout": "10000",
		},
	}
}

// prepareDatabase creates the file, or checks that this release can use it.
func prepareDatabase(path string) error {
	err := checkStamp(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := createDatabase(path); err != nil {
		return fmt.Errorf("create %s: %w", path, err)
	}
	return nil
}

// checkStamp reads the header without SQLite, which may write to a file that it opens.
func checkStamp(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()

	var header struct {
		_             [60]byte
		UserVersion   uint32
		_             uint32
		ApplicationID uint32
	}
	err = binary.Read(f, binary.BigEndian, &header)
	switch {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case header.ApplicationID != applicationID:
		return fmt.Errorf("%s is damaged or not a slipway-temporal database; restore it, or move it away to start without the past and open operations", path)
	case header.UserVersion > formatVersion:
		return fmt.Errorf("%s is from a newer release (format %d, and this one reads %d); upgrade Slipway", path, header.UserVersion, formatVersion)
	}
	return nil
}

// createDatabase puts a complete file in place in one step, so that a crash
// leaves either that or none.
func createDatabase(path string) error {
	draft := path + ".new"
	// SQLite would replay the log of a deleted database into the new one.
	for _, leftover := range []string{draft, draft + "-journal", path + "-wal", path + "-shm"} {
		if err := os.Remove(leftover); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := writeEmptyDatabase(draft); err != nil {
		return err
	}
	if err := flush(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return flush(filepath.Dir(path))
}

// writeEmptyDatabase builds the database in memory and copies it out, because
// Temporal's plugin never closes a file.
func writeEmptyDatabase(path string) error {
	// In this mode, the plugin creates the tables as it connects.
	memory := sqlConfig(path)
	memory.ConnectAttributes = map[string]string{"mode": "memory"}
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, memory, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer db.Close()

	ns, err := schema.NewNamespaceConfig(clusterName, namespace, false, nil)
	if err != nil {
		return err
	}
	ns.Detail.Config.Retention = durationpb.New(retention)
	if err := schema.CreateNamespaces(memory, ns); err != nil {
		return err
	}
	if err := db.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, formatVersion)); err != nil {
		return err
	}
	return db.Exec("VACUUM INTO ?", path)
}

func flush(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
