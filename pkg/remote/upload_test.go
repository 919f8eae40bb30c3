package remote

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func TestUpload(t *testing.T) {
	w, dir := claimed(t), t.TempDir()
	program := FileOf(dir+"/new/dir/program", 0o755, []byte(strings.Repeat("\x00\xffbinary", 1<<19)))
	odd := FileOf(dir+`/-it's $odd \*`, 0o600, nil)
	ok(t, w.Upload(t.Context(), program, odd))
	wantFile(t, odd.Path, "")

	stamps, err := w.Stamps(t.Context(), program.Path, dir+"/missing", dir, odd.Path)
	if want := map[string]string{program.Path: program.Stamp(), odd.Path: odd.Stamp()}; err != nil || !maps.Equal(stamps, want) {
		t.Errorf("got the stamps %v (%v), want %v", stamps, err, want)
	}
	wantFile(t, w.pool.stateDir+"/installed", program.Path+"\n"+odd.Path+"\n")
}

func TestUploadSkipsOnlyWhatIsTheSame(t *testing.T) {
	w, path := claimed(t), filepath.Join(t.TempDir(), "file")
	write(t, path, "same", 0o644)
	file := FileOf(path, 0o644, []byte("same"))
	file.Open = func() (io.ReadCloser, error) { return nil, errors.New("it was opened") }
	ok(t, w.Upload(t.Context(), file))

	ok(t, w.Upload(t.Context(), FileOf(path, 0o600, []byte("same"))))
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("the mode is %o, want 600", mode)
	}
}

func TestUploadKeepsTheFirstOriginal(t *testing.T) {
	w, dir := claimed(t), t.TempDir()
	file, link, fresh, originals := dir+"/file", dir+"/link", dir+"/fresh", w.pool.stateDir+"/originals"
	write(t, file, "theirs", 0o640)
	write(t, dir+"/elsewhere", "untouched", 0o644)
	ok(t, os.Symlink("elsewhere", link))
	for _, content := range []string{"first", "second"} {
		for _, path := range []string{file, link, fresh} {
			ok(t, w.Upload(t.Context(), FileOf(path, 0o644, []byte(content))))
			wantFile(t, path, content)
		}
	}
	wantFile(t, originals+file, "theirs")
	wantFile(t, dir+"/elsewhere", "untouched")
	wantFile(t, w.pool.stateDir+"/installed", file+"\n"+link+"\n"+fresh+"\n")
	if target, err := os.Readlink(originals + link); target != "elsewhere" {
		t.Errorf("the original link leads to %q (%v)", target, err)
	}
	if exists(originals + fresh) {
		t.Error("an upload was taken for an original")
	}
}

func TestUploadLeavesADirectoryAlone(t *testing.T) {
	w, dir := claimed(t), t.TempDir()
	wantFault(t, w.Upload(t.Context(), FileOf(dir, 0o644, nil)), fault.Transient, "is a directory")
	if exists(w.pool.stateDir + "/installed") {
		t.Error("the directory is listed as Slipway's")
	}
}

// halfSent is an upload of "new content" over "old", of which the host has "new".
type halfSent struct {
	path   string
	rest   *io.PipeWriter
	result <-chan error
}

func sendHalf(t *testing.T, w *Writer) halfSent {
	t.Helper()
	file := FileOf(filepath.Join(t.TempDir(), "file"), 0o644, []byte("new content"))
	write(t, file.Path, "old", 0o644)
	content, rest := io.Pipe()
	t.Cleanup(func() { _ = rest.Close() })
	file.Open = func() (io.ReadCloser, error) { return content, nil }
	u := halfSent{file.Path, rest, start(func() error { return w.Upload(t.Context(), file) })}
	must(io.WriteString(rest, "new"))
	eventually(t, "the first half has arrived", func() bool {
		partials := u.partials()
		return len(partials) == 1 && string(must(os.ReadFile(partials[0]))) == "new"
	})
	wantFile(t, u.path, "old")
	return u
}

func (u halfSent) partials() []string { return must(filepath.Glob(filepath.Dir(u.path) + "/.*")) }

func (u halfSent) finish(rest string) {
	must(io.WriteString(u.rest, rest))
	_ = u.rest.Close()
}

func TestFailedUploadLeavesNoTrace(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*server, halfSent)
		text  string
	}{
		"other content":   {func(_ *server, u halfSent) { u.finish(" CONTENT") }, "arrived with SHA-256"},
		"cut short":       {func(_ *server, u halfSent) { _ = u.rest.Close() }, "arrived with SHA-256"},
		"unreadable":      {func(_ *server, u halfSent) { u.rest.CloseWithError(errors.New("bad sector")) }, "bad sector"},
		"connection lost": {func(s *server, _ halfSent) { s.cut() }, "run a command"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			w := s.host(t).Writer(owner)
			ok(t, w.Claim(t.Context()))
			u := sendHalf(t, w)
			test.spoil(s, u)
			wantFault(t, await(t, u.result), fault.Transient, test.text)
			eventually(t, "the partial file is gone", func() bool { return len(u.partials()) == 0 })
			wantFile(t, u.path, "old")
		})
	}
}

func TestUploadIsFencedAgainAtItsEnd(t *testing.T) {
	w, later := claimed(t), owner
	later.Epoch++
	u := sendHalf(t, w)
	ok(t, w.Writer(later).Assert(t.Context()))
	u.finish(" content")
	wantFault(t, await(t, u.result), fault.Superseded, "taken over")
	wantFile(t, u.path, "old")
}

func TestStalledUploadYieldsToTheNextAttempt(t *testing.T) {
	w, next := claimed(t), owner
	next.Attempt++
	u := sendHalf(t, w)
	ok(t, w.Writer(next).Upload(t.Context(), FileOf(u.path, 0o644, []byte("newer"))))
	u.finish(" content")
	if await(t, u.result) == nil {
		t.Error("the stalled upload succeeded")
	}
	wantFile(t, u.path, "newer")
}
