package cache

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

type note struct {
	Text   string
	builds *int
	err    error
}

func (n note) Build(_ context.Context, dir string) error {
	*n.builds++
	return errors.Join(os.WriteFile(filepath.Join(dir, "note"), []byte(n.Text), 0o644), n.err)
}

func TestGetBuildsOncePerRecipe(t *testing.T) {
	c := Cache{Dir: t.TempDir(), Progress: io.Discard}
	var builds int
	for _, step := range []struct {
		text   string
		err    error
		builds int
	}{
		{"a", errors.New("half-way"), 1},
		{"a", nil, 2}, // the failed build left nothing that counts
		{"a", nil, 2},
		{"b", nil, 3},
		{"a", nil, 3},
	} {
		dir, err := c.Get(t.Context(), "note", note{step.text, &builds, step.err})
		if !errors.Is(err, step.err) || builds != step.builds {
			t.Fatalf("%+v: got error %v after %d builds", step, err, builds)
		}
		if got, _ := os.ReadFile(filepath.Join(dir, "note")); err == nil && string(got) != step.text {
			t.Fatalf("%+v: the item holds %q", step, got)
		}
	}
}
