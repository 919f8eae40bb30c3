package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func text(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func quiet(_, _ int64) {}

// mirror serves one artifact.
type mirror struct {
	Artifact
	downloads atomic.Int32
}

func newMirror(t *testing.T, name string, file, sums http.HandlerFunc) *mirror {
	m, mux := &mirror{}, http.NewServeMux()
	mux.Handle("/sums", sums)
	mux.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		m.downloads.Add(1)
		file(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m.Artifact = Artifact{URL: server.URL + "/file", ChecksumURL: server.URL + "/sums", Name: name}
	return m
}

// wantProgram gets m's one program, and checks it and the number of downloads so far.
func wantProgram(t *testing.T, c Cache, m *mirror, content string, downloads int32) Program {
	t.Helper()
	want := Program{Name: m.Name, SHA256: sumOf(content), Size: int64(len(content)), Path: filepath.Join(c.Dir, sumOf(content))}
	if got, err := c.Get(t.Context(), m.Artifact, quiet); err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	if got, err := os.ReadFile(want.Path); string(got) != content {
		t.Errorf("the cache holds %q (%v), want %q", got, err, content)
	}
	if got := m.downloads.Load(); got != downloads {
		t.Errorf("it was downloaded %d times, want %d", got, downloads)
	}
	return want
}

// wantRefusal also checks that nothing was cached.
func wantRefusal(t *testing.T, m *mirror, kind fault.Kind, text string) {
	t.Helper()
	c := Cache{t.TempDir()}
	_, err := c.Get(t.Context(), m.Artifact, quiet)
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) || !strings.Contains(err.Error(), m.URL) {
		t.Errorf("got the %s error %v, want a %s error with the URL and %q", fault.KindOf(err), err, kind, text)
	}
	if entries, _ := os.ReadDir(c.Dir); len(entries) != 1 || filepath.Ext(entries[0].Name()) != ".lock" {
		t.Errorf("the cache holds %v, want only the lock", entries)
	}
}

func TestRacingCallersShareOneDownload(t *testing.T) {
	c, m := Cache{filepath.Join(t.TempDir(), "new")}, newMirror(t, "kubelet", text("program"), text(sumOf("program")))
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { wantProgram(t, c, m, "program", 1) })
	}
	callers.Wait()
}

func TestDamagedCacheIsMended(t *testing.T) {
	overwrite := func(p Program, content string) error { return os.WriteFile(p.Path, []byte(content), 0o600) }
	for name, test := range map[string]struct {
		damage    func(Program) error
		downloads int32
	}{
		"intact and evicted":    {Program.Evict, 1},
		"truncated":             {func(p Program) error { return overwrite(p, "pro") }, 2},
		"deleted and evicted":   {func(p Program) error { return errors.Join(os.Remove(p.Path), p.Evict()) }, 2},
		"corrupted and evicted": {func(p Program) error { return errors.Join(overwrite(p, "PROGRAM"), p.Evict()) }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			c, m := Cache{t.TempDir()}, newMirror(t, "kubelet", text("program"), text(sumOf("program")))
			if err := test.damage(wantProgram(t, c, m, "program", 1)); err != nil {
				t.Fatal(err)
			}
			wantProgram(t, c, m, "program", test.downloads)
		})
	}
}

func TestFailedDownload(t *testing.T) {
	file, sums := text("program"), text(sumOf("program"))
	cutShort := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "7")
		text("pro")(w, r)
	}
	for name, test := range map[string]struct {
		file, sums http.HandlerFunc
		kind       fault.Kind
		text       string
	}{
		"other content":    {text("PROGRAM"), sums, fault.NeedsPerson, "its SHA-256 is " + sumOf("PROGRAM")},
		"no such file":     {status(http.StatusNotFound), sums, fault.NeedsPerson, "404"},
		"no checksum file": {file, status(http.StatusForbidden), fault.NeedsPerson, "read its checksum"},
		"a login page":     {file, text("<html>Sign in</html>"), fault.NeedsPerson, "has no SHA-256"},
		"server down":      {status(http.StatusBadGateway), sums, fault.Transient, "502"},
		"rate limit":       {status(http.StatusTooManyRequests), sums, fault.Transient, "429"},
		"cut short":        {cutShort, sums, fault.Transient, "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefusal(t, newMirror(t, "kubelet", test.file, test.sums), test.kind, test.text)
		})
	}
}

func TestProgressIsReportedAndCancelHeeded(t *testing.T) {
	m := newMirror(t, "kubelet", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "7")
		text("p")(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}, text(sumOf("program")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reported string
	_, err := Cache{t.TempDir()}.Get(ctx, m.Artifact, func(done, total int64) {
		reported = fmt.Sprint(done, " of ", total)
		cancel()
	})
	if !errors.Is(err, context.Canceled) || reported != "1 of 7" {
		t.Errorf("got %v after %q", err, reported)
	}
}

func TestFindSum(t *testing.T) {
	sum, other := sumOf("wanted"), sumOf("other")
	for list, want := range map[string]string{
		sum:                                      sum,
		"\ufeff" + strings.ToUpper(sum) + "\r\n": sum,
		other + "  runc.amd64\n" + sum + " *runc.arm64": sum,
		sum + "  ./release/runc.arm64\n":                sum,
		"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n" + sum + "  runc.arm64\n-----BEGIN PGP SIGNATURE-----\n": sum,

		other + "  runc.arm64.asc": "",
		sum[:40] + "  runc.arm64":  "",
		"":                         "",
	} {
		if got, found := findSum(list, "runc.arm64"); got != want || found != (want != "") {
			t.Errorf("%q: got %q and %t, want %q", list, got, found, want)
		}
	}
}
