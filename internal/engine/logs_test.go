package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRotationKeepsTheWriterGoing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "worker.log")
	log, _, err := openLog(path)
	must(t, err)
	defer log.Close()
	_, err = log.WriteString(strings.Repeat("x", maxLogSize) + "\nold\n")
	must(t, err)
	must(t, rotateLog(path))
	_, err = log.WriteString("new\n")
	must(t, err)
	must(t, rotateLog(path))

	for path, want := range map[string]string{path: "new", path + ".1": "old"} {
		if got := tailLog(path, 0); got != want {
			t.Errorf("%s ends with %q, want %q", path, got, want)
		}
	}
	info, err := os.Stat(path + ".1")
	must(t, err)
	if info.Size() > maxLogSize {
		t.Errorf("the old log has %d bytes", info.Size())
	}
}

func TestTailLeavesOutEarlierRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "worker.log")
	must(t, os.WriteFile(path, []byte("earlier\n"), 0o600))
	log, offset, err := openLog(path)
	must(t, err)
	defer log.Close()
	_, err = log.WriteString("now\n")
	must(t, err)
	if got := tailLog(path, offset); got != "now" {
		t.Errorf("got %q, want %q", got, "now")
	}
}
