package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"
)

var errClaimed = errors.New("claimed by another process")

// claim is a state file in the hands of the process that it describes.
type claim struct{ file *os.File }

// claim makes the calling process p, or returns errClaimed.
func (p process) claim() (claim, error) {
	claims.Lock()
	defer claims.Unlock()
	if _, ok := claims.held[p.statePath()]; ok {
		return claim{}, errClaimed
	}
	if err := os.MkdirAll(p.dir.Run(), 0o700); err != nil {
		return claim{}, err
	}
	file, err := os.OpenFile(p.statePath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return claim{}, err
	}
	c := claim{file}
	if err := c.lock(syscall.F_WRLCK, aliveByte); err != nil {
		file.Close()
		if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
			return claim{}, errClaimed
		}
		return claim{}, fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	claims.held[file.Name()] = state{alive: true, pid: os.Getpid()}
	return c, nil
}

// announce says that the process is ready.
func (c claim) announce(r record) error {
	claims.Lock()
	defer claims.Unlock()
	if err := c.file.Truncate(0); err != nil {
		return err
	}
	if err := json.NewEncoder(c.file).Encode(r); err != nil {
		return err
	}
	claims.held[c.file.Name()] = state{record: r, alive: true, ready: true, pid: os.Getpid()}
	return c.lock(syscall.F_WRLCK, readyByte)
}

// withdraw says that the process is on its way out.
func (c claim) withdraw() {
	claims.Lock()
	defer claims.Unlock()
	claims.held[c.file.Name()] = state{alive: true, pid: os.Getpid()}
	_ = c.lock(syscall.F_UNLCK, readyByte) // release drops it anyway
}

func (c claim) release() {
	claims.Lock()
	defer claims.Unlock()
	delete(claims.held, c.file.Name())
	c.file.Close()
}

func (c claim) deleted() bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(c.file.Fd()), &stat) == nil && stat.Nlink == 0
}

func (c claim) lock(kind int16, offset int64) error {
	return syscall.FcntlFlock(c.file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: kind, Start: offset, Len: 1})
}
