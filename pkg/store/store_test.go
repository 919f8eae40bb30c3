package store

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestStoreKeepsItsIdentity(t *testing.T) {
	seen := map[string]bool{"": true}
	eachOpener(t, func(t *testing.T, open opener) {
		key := filepath.Join(t.TempDir(), "key")
		id := open.must(t, key).ID()
		if seen[id] {
			t.Errorf("the ID %q is not unique", id)
		}
		seen[id] = true
		wantEqual(t, open.must(t, key).ID(), id)
	})
}

func TestNewerFormatIsRefused(t *testing.T) {
	eachOpener(t, func(t *testing.T, open opener) {
		key := filepath.Join(t.TempDir(), "key")
		execute(t, open.must(t, key), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, TRUE)`)
		_, err := open(key)
		wantMessage(t, err, "use a newer Slipway")
	})
}

func execute(t *testing.T, s *Store, statement string) {
	t.Helper()
	_, err := s.db.ExecContext(t.Context(), statement)
	succeed(t, err)
}

// atOnce calls work from several goroutines, and returns their results.
func atOnce[T any](t *testing.T, work func(i int) (T, error)) []T {
	t.Helper()
	const racers = 8
	results, errs := make([]T, racers), make([]error, racers)
	var all sync.WaitGroup
	for i := range racers {
		all.Go(func() { results[i], errs[i] = work(i) })
	}
	all.Wait()
	succeed(t, errors.Join(errs...))
	return results
}

// value is for calls whose error is not what the test is about.
func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func wantMessage(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantNotFound(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrNotFound) {
		t.Errorf("got the error %v, want %v", err, ErrNotFound)
	}
}
