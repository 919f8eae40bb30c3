package buildinfo

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestIDExtendsVersion(t *testing.T) {
	if sum, ok := strings.CutPrefix(ID(), Version()+"/"); !ok || sum == "" {
		t.Errorf("ID is %q, want %q and a fingerprint", ID(), Version())
	}
}

// Should the linker ever move the build ID, two builds could share a fingerprint.
func TestFingerprintCoversTheBuildID(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	buildID, err := exec.CommandContext(t.Context(), "go", "tool", "buildid", self).Output()
	if err != nil {
		t.Skipf("go tool buildid: %v", err)
	}
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	if buildID = bytes.TrimSpace(buildID); len(buildID) == 0 || !bytes.Contains(program[:headSize], buildID) {
		t.Errorf("build ID %q is not in the first %d bytes", buildID, headSize)
	}
}
