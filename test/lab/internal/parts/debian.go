//go:build linux

package parts

import (
	"context"
	_ "embed"
	"os/exec"
	"strings"
	"syscall"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

//go:embed host.sh
var hostSetup string

// hostSystem is a bare server: no container runtime, no Kubernetes.
var hostSystem = debian{
	Suite: "trixie",
	Packages: []string{
		"systemd", "systemd-sysv", "dbus", "openssh-server", "sudo", "iproute2", "iptables", "nftables",
		"kmod", "procps", "ca-certificates", "curl", "mount",
	},
	Setup: hostSetup,
}

// donorSystem never boots. The mirror and the images take their programs from it.
var donorSystem = debian{
	Suite:    "trixie",
	Packages: []string{"containerd", "runc", "containernetworking-plugins", "iptables", "busybox-static"},
}

// balancerSystem is the donor of the HAProxy image.
var balancerSystem = debian{Suite: "trixie", Packages: []string{"haproxy"}}

// debian is the recipe for a root file system.
type debian struct {
	Suite    string
	Packages []string
	// Setup is a shell script that runs inside the finished system.
	Setup string
}

func (d debian) Build(ctx context.Context, dir string) error {
	cmd := exec.CommandContext(ctx, "mmdebstrap", "--variant=apt", "--include="+strings.Join(d.Packages, ","), d.Suite, dir)
	// mmdebstrap mounts /dev, /proc and /sys under dir. In a namespace of their own, those mounts
	// cannot outlive it and be there when a failed build is deleted.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := command.Run(cmd); err != nil {
		return err
	}
	setup := Chroot(ctx, dir, "/bin/sh")
	setup.Stdin = strings.NewReader(d.Setup)
	return command.Run(setup)
}

// RootPath is root's PATH on Debian.
const RootPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Chroot returns a command that runs a Debian system's own program, named by its absolute path.
func Chroot(ctx context.Context, root, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root}
	cmd.Dir, cmd.Env = "/", []string{RootPath}
	return cmd
}
