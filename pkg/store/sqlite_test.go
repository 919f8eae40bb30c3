package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/node"
)

func TestFilesArePrivateAndHoldNoPlaintext(t *testing.T) {
	const secret = "correct-horse-battery-staple"
	dir, ctx := t.TempDir(), t.Context()
	s := value(OpenSQLite(ctx, filepath.Join(dir, "odd ?#%41.db"), filepath.Join(dir, "key")))
	defer s.Close()
	value(s.Submit(ctx, submissionOf("visible-name", secret)))
	value(s.EnsureSecret(ctx, "prod", "ca", generating(secret)))
	succeed(t, s.PutFacts(ctx, beginRun(t, s, "prod", "run"), "n1", &node.Facts{Hostname: secret}))

	var everything []byte
	for _, entry := range value(os.ReadDir(dir)) {
		if mode := value(entry.Info()).Mode(); mode != 0o600 {
			t.Errorf("%s has the mode %o", entry.Name(), mode)
		}
		everything = append(everything, value(os.ReadFile(filepath.Join(dir, entry.Name())))...)
	}
	if !bytes.Contains(everything, []byte("visible-name")) {
		t.Fatal("the search misses even what is not sealed")
	}
	if bytes.Contains(everything, []byte(secret)) {
		t.Error("a secret is on disk in the clear")
	}
}

func TestRacingOpensMakeOneStore(t *testing.T) {
	dir := t.TempDir()
	epochs := atOnce(t, func(i int) (int64, error) {
		s, err := OpenSQLite(t.Context(), filepath.Join(dir, "store.db"), filepath.Join(dir, "key"))
		if err != nil {
			return 0, err
		}
		defer s.Close()
		return s.Begin(t.Context(), Operation{Cluster: "prod", Run: string(rune('a' + i))})
	})
	slices.Sort(epochs)
	wantEqual(t, epochs, []int64{1, 2, 3, 4, 5, 6, 7, 8})
}

func TestOtherFileIsLeftAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "notes"), bytes.Repeat([]byte("not a database\n"), 100)
	succeed(t, os.WriteFile(path, text, 0o600))
	_, err := OpenSQLite(t.Context(), path, path+".key")
	wantMessage(t, err, "open the store "+path)
	wantEqual(t, value(os.ReadFile(path)), text)
}
