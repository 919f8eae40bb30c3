package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestWritesAreWholeOrNothing(t *testing.T) {
	dir := t.TempDir()
	path, errFull := filepath.Join(dir, "file"), errors.New("the disk is full")
	half := func(w io.Writer) error { return errors.Join(Bytes([]byte("half"))(w), errFull) }
	for _, step := range []struct {
		name  string
		write func(string, func(io.Writer) error) error
		fill  func(io.Writer) error
		err   error
		want  string
	}{
		{"create", Create, Bytes([]byte("first")), nil, "first"},
		{"create again", Create, Bytes([]byte("second")), fs.ErrExist, "first"},
		{"fail half-way", Replace, half, errFull, "first"},
		{"replace", Replace, Bytes([]byte("3rd")), nil, "3rd"},
	} {
		if err := step.write(path, step.fill); !errors.Is(err, step.err) {
			t.Fatalf("%s: got %v, want %v", step.name, err, step.err)
		}
		if got, err := os.ReadFile(path); string(got) != step.want {
			t.Fatalf("%s: the file holds %q (%v), want %q", step.name, got, err, step.want)
		}
		if info, _ := os.Stat(path); info.Mode() != 0o600 {
			t.Errorf("%s: the mode is %o, want 600", step.name, info.Mode())
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("%s: the directory holds %v", step.name, entries)
		}
	}
}
