package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// The state file tells slipway whether the server runs, and where. The
// protocol is described in internal/engine/state.go, and must match it.
const (
	aliveByte = 0
	readyByte = 1
)

type record struct {
	Address string `json:"address"`
	UI      string `json:"ui"`
}

type stateFile struct{ file *os.File }

// claim makes this process the only server of a state file.
func claim(path string) (stateFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return stateFile{}, err
	}
	s := stateFile{file}
	if err := s.lock(syscall.F_WRLCK, aliveByte); err != nil {
		s.release()
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
			return stateFile{}, fmt.Errorf("another server holds %s; stop it with `slipway engine stop`", path)
		}
		return stateFile{}, fmt.Errorf("lock %s: %w", path, err)
	}
	return s, nil
}

// announce says that the server is ready.
func (s stateFile) announce(r record) error {
	if err := s.file.Truncate(0); err != nil {
		return err
	}
	if err := json.NewEncoder(s.file).Encode(r); err != nil {
		return err
	}
	return s.lock(syscall.F_WRLCK, readyByte)
}

// withdraw says that the server is on its way out.
func (s stateFile) withdraw() error { return s.lock(syscall.F_UNLCK, readyByte) }

func (s stateFile) release() { s.file.Close() }

// wait returns the reason to stop: ctx has ended, or the file was deleted,
// after which nothing could find this server to stop it.
func (s stateFile) wait(ctx context.Context) error {
	for tick := time.Tick(2 * time.Second); ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tick:
			var stat syscall.Stat_t
			if err := syscall.Fstat(int(s.file.Fd()), &stat); err == nil && stat.Nlink == 0 {
				return fmt.Errorf("%s was deleted", s.file.Name())
			}
		}
	}
}

func (s stateFile) lock(kind int16, offset int64) error {
	return syscall.FcntlFlock(s.file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: kind, Start: offset, Len: 1})
}
