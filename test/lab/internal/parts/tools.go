//go:build linux

package parts

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

// installTools installs the programs that the lab itself runs, if the machine lacks them.
func installTools(ctx context.Context, progress io.Writer) error {
	var missing []string
	for _, tool := range []struct{ program, pkg string }{
		{"mmdebstrap", "mmdebstrap"}, {"ip", "iproute2"}, {"nsenter", "util-linux"},
	} {
		if _, err := exec.LookPath(tool.program); err != nil {
			missing = append(missing, tool.pkg)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	names := strings.Join(missing, ", ")
	if _, err := exec.LookPath("apt-get"); err != nil {
		return fmt.Errorf("this machine lacks %s, and has no apt-get: install them with its package manager", names)
	}
	_, _ = fmt.Fprintln(progress, "lab: installing", names)
	// Ubuntu does not come with the keys that sign Debian's packages.
	install := append([]string{"install", "-y", "-qq", "debian-archive-keyring"}, missing...)
	for _, args := range [][]string{{"update", "-qq"}, install} {
		cmd := exec.CommandContext(ctx, "apt-get", args...)
		cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		if err := command.Run(cmd); err != nil {
			return fmt.Errorf("installing %s: %w", names, err)
		}
	}
	return nil
}
