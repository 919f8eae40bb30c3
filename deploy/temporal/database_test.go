package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	schema "go.temporal.io/server/schema/sqlite"
)

func TestFormatVersionFollowsTheSchema(t *testing.T) {
	if schema.Version != "0.11" || schema.VisibilityVersion != "0.1" {
		t.Errorf("Temporal's schemas are now %s and %s: raise formatVersion, and migrate older files", schema.Version, schema.VisibilityVersion)
	}
}

func TestCreationClearsWhatACrashLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#%41 name.db")
	for _, suffix := range []string{".new", ".new-journal", "-wal", "-shm"} {
		if err := os.WriteFile(path+suffix, []byte("half-written"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := prepareDatabase(path); err != nil {
		t.Fatal(err)
	}
	if err := checkStamp(path); err != nil {
		t.Error(err)
	}
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Errorf("got files %v (%v), want the database alone", files, err)
	}
}

func TestUnusableFilesAreRefusedUntouched(t *testing.T) {
	newer := make([]byte, 100)
	binary.BigEndian.PutUint32(newer[60:], formatVersion+1)
	binary.BigEndian.PutUint32(newer[68:], applicationID)

	for name, tc := range map[string]struct {
		content []byte
		want    string
	}{
		"newer":     {newer, "newer release"},
		"empty":     {nil, "damaged"},
		"truncated": {newer[:70], "damaged"},
		"foreign":   {bytes.Repeat([]byte("text"), 100), "not a slipway-temporal database"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "temporal.db")
			if err := os.WriteFile(path, tc.content, 0o600); err != nil {
				t.Fatal(err)
			}
			if err := prepareDatabase(path); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error with %q", err, tc.want)
			}
			if after, err := os.ReadFile(path); err != nil || !bytes.Equal(after, tc.content) {
				t.Errorf("the file changed (%v)", err)
			}
		})
	}
}
