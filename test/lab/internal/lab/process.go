//go:build linux

package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const processFile = "process.json"

// process names one process for good. A PID alone does not, because the kernel reuses them.
type process struct {
	PID   int
	Birth string
}

// birth tells apart the processes that have had one PID. It fails for a process that has ended.
func birth(pid int) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return "", err
	}
	// Fields are counted from the end of the program's name, which may hold anything.
	const status, startTime = 0, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime || fields[status] == "Z" {
		return "", os.ErrProcessDone
	}
	return strings.TrimSpace(string(boot)) + "/" + fields[startTime], nil
}

func (p process) alive() bool {
	b, err := birth(p.PID)
	return err == nil && b == p.Birth
}

// kill ends the process, if it is still there, and waits until it has gone.
func (p process) kill(ctx context.Context) error {
	if !p.alive() {
		return nil
	}
	handle, err := os.FindProcess(p.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	// The handle is a pidfd. If the process is ours after it was opened, a signal can reach no other.
	if p.alive() {
		if err := handle.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
	}
	return await(ctx, func() error {
		if p.alive() {
			return fmt.Errorf("process %d was killed, but has not ended", p.PID)
		}
		return nil
	})
}

// joinNetwork moves the calling thread, which must be locked, into the process's network namespace.
func (p process) joinNetwork() error {
	ns, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", p.PID))
	if err != nil {
		return err
	}
	defer func() { _ = ns.Close() }()
	if !p.alive() {
		return fmt.Errorf("process %d has ended", p.PID)
	}
	return os.NewSyscallError("setns", unix.Setns(int(ns.Fd()), unix.CLONE_NEWNET))
}

// inNetwork runs f in the process's network namespace, and with it f's sockets and child processes.
func (p process) inNetwork(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with this goroutine
		err := p.joinNetwork()
		if err == nil {
			err = f()
		}
		result <- err
	}()
	return <-result
}

// loadProcess returns the process last started for dir, or else one that is not alive.
func loadProcess(dir string) (process, error) {
	var p process
	if err := load(filepath.Join(dir, processFile), &p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}
	return p, nil
}

func stopProcess(ctx context.Context, dir string) error {
	p, err := loadProcess(dir)
	if err != nil {
		return err
	}
	return p.kill(ctx)
}

// await polls until check passes. If that takes too long, it returns check's last complaint.
func await(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	tick := time.NewTicker(25 * time.Millisecond)
	defer tick.Stop()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", err, context.Cause(ctx))
		case <-tick.C:
		}
	}
}
