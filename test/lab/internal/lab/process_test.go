//go:build linux

package lab

import (
	"os/exec"
	"testing"
)

func TestKillSparesTheHeirOfAPID(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	born, err := birth(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	heir, ancestor := process{cmd.Process.Pid, born}, process{cmd.Process.Pid, "long ago"}

	if err := ancestor.kill(t.Context()); err != nil || !heir.alive() {
		t.Fatalf("killing an earlier holder of the PID: error %v, heir alive: %t", err, heir.alive())
	}
	if err := heir.kill(t.Context()); err != nil || heir.alive() {
		t.Fatalf("killing the process itself: error %v, alive: %t", err, heir.alive())
	}
}
