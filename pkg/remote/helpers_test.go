package remote

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newPool returns a pool whose hosts keep their state in a temporary directory.
func newPool(t *testing.T) *Pool {
	p := NewPool()
	p.stateDir = filepath.Join(t.TempDir(), "state")
	t.Cleanup(p.Close)
	return p
}

type memoryPins struct {
	scope string
	keys  sync.Map
}

func (p *memoryPins) Scope() string { return p.scope }

func (p *memoryPins) Pinned(_ context.Context, endpoint string) (string, error) {
	key, _ := p.keys.Load(endpoint)
	pinned, _ := key.(string)
	return pinned, nil
}

func (p *memoryPins) Pin(ctx context.Context, endpoint, key string) (string, error) {
	p.keys.LoadOrStore(endpoint, key)
	return p.Pinned(ctx, endpoint)
}

// ping runs a command that does nothing.
func ping(t *testing.T, h *Host) error {
	_, err := h.Run(t.Context(), Command{Script: "true"})
	return err
}

// hang starts a command that does not end by itself, and returns once that runs.
func hang(ctx context.Context, t *testing.T, h *Host) <-chan error {
	t.Helper()
	running := filepath.Join(t.TempDir(), "running")
	result := start(func() error {
		_, err := h.Run(ctx, Command{Script: `: >"$1"; while [ -e "$1" ]; do sleep 0.1; done`, Args: []string{running}})
		return err
	})
	eventually(t, "the command runs", func() bool { return exists(running) })
	return result
}

func start(work func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	return result
}

// patience only bounds how long a broken test takes to say so.
const patience = 20 * time.Second

func await(t *testing.T, result <-chan error) error {
	t.Helper()
	select {
	case err := <-result:
		return err
	case <-time.After(patience):
		t.Fatal("the call did not return")
		return nil
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantFault(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the %s error %v, want a %s error with %q", fault.KindOf(err), err, kind, text)
	}
}

func wantFile(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Fatalf("%s holds %.80q (%v), want %.80q", path, got, err, content)
	}
}

func write(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	ok(t, os.WriteFile(path, []byte(content), mode))
	ok(t, os.Chmod(path, mode))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for set-up that has no reason to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
