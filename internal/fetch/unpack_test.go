package fetch

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// archive returns a .tar.gz in which each regular file holds its own name.
func archive(t *testing.T, entries ...tar.Header) string {
	var packed strings.Builder
	zipper := gzip.NewWriter(&packed)
	w := tar.NewWriter(zipper)
	var errs []error
	for _, entry := range entries {
		if entry.Typeflag == tar.TypeReg {
			entry.Size = int64(len(entry.Name))
		}
		errs = append(errs, w.WriteHeader(&entry))
		_, err := io.WriteString(w, entry.Name[:entry.Size])
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, w.Close(), zipper.Close())...); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestOnlyProgramsAreUnpacked(t *testing.T) {
	packed := archive(t,
		tar.Header{Typeflag: tar.TypeDir, Name: "bin/", Mode: 0o755},
		tar.Header{Typeflag: tar.TypeReg, Name: "bin/ctr", Mode: 0o755},
		tar.Header{Typeflag: tar.TypeReg, Name: "LICENSE", Mode: 0o644},
		tar.Header{Typeflag: tar.TypeSymlink, Name: "bin/link", Linkname: "ctr", Mode: 0o777},
		tar.Header{Typeflag: tar.TypeReg, Name: "../outside", Mode: 0o755})
	mislabelled := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		text(packed)(w, r)
	}
	c := Cache{filepath.Join(t.TempDir(), "cache")}
	got, err := c.Get(t.Context(), newMirror(t, "", mislabelled, text(sumOf(packed))).Artifact, quiet)
	want := []Program{
		{"ctr", sumOf("bin/ctr"), 7, filepath.Join(c.Dir, sumOf("bin/ctr"))},
		{"outside", sumOf("../outside"), 10, filepath.Join(c.Dir, sumOf("../outside"))},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}

func TestUselessArchiveNeedsAPerson(t *testing.T) {
	licence := archive(t, tar.Header{Typeflag: tar.TypeReg, Name: "LICENSE", Mode: 0o644})
	for name, content := range map[string]string{"not gzip": "plain text, and no more", "cut short": licence[:20], "no programs": licence} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, newMirror(t, "", text(content), text(sumOf(content))), fault.NeedsPerson, "not a .tar.gz archive")
		})
	}
}
