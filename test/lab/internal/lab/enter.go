//go:build linux

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"github.com/slipway-k8s/slipway/test/lab/internal/parts"
)

// Run replaces this process with a command in the hub's network namespace. It returns only on failure.
func (l Lab) Run(args []string) error {
	hub, err := l.running()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err := hub.joinNetwork(); err != nil {
		return err
	}
	return become(args, os.Environ())
}

// Exec replaces this process with a command that runs as root on a host. It returns only on failure.
func (l Lab) Exec(name string, args []string) error {
	h, _, err := l.find(name)
	if err != nil {
		return err
	}
	systemd, err := loadProcess(h.dir)
	if err != nil {
		return err
	}
	if !systemd.alive() {
		return fmt.Errorf(`%s is off: start it with "lab boot %[1]s"`, name)
	}
	runtime.LockOSThread()
	if err := dropMachineCapabilities(); err != nil {
		return err
	}
	env := []string{parts.RootPath, "HOME=/root", "USER=root", "LOGNAME=root", "LANG=C.UTF-8"}
	if term, ok := os.LookupEnv("TERM"); ok {
		env = append(env, "TERM="+term)
	}
	nsenter := []string{"nsenter", "--target", strconv.Itoa(systemd.PID), "--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "--"}
	return become(append(nsenter, args...), env)
}

func become(args, env []string) error {
	program, err := exec.LookPath(args[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("running %s: %w", program, syscall.Exec(program, args, env))
}
