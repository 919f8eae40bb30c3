package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"sync"
	"syscall"
)

// Each process has a state file with its record, and holds POSIX locks on two
// of the file's bytes. The kernel drops them however the process ends, and
// names their holder, so no PID is ever stored or stale. The record is written
// before readyByte is locked, and stays behind for the next run.
//
// deploy/temporal/state.go is the server's side of this.
const (
	aliveByte = 0 // locked from start to exit
	readyByte = 1 // locked while the process serves
)

// record is what a process says about itself.
type record struct {
	Address string `json:"address"` // the server's
	UI      string `json:"ui,omitempty"`
	Build   string `json:"build,omitempty"`
}

// state is a process as seen at one moment.
type state struct {
	record
	alive, ready bool
	pid          int // not positive when dead, or in a PID namespace out of our sight
}

// claims has the state files that this process has locked, by path. It must not
// open them again: closing any descriptor of a file drops all its POSIX locks.
var claims = struct {
	sync.Mutex
	held map[string]state
}{held: map[string]state{}}

func (p process) observe() (state, error) {
	claims.Lock()
	defer claims.Unlock()
	if s, ok := claims.held[p.statePath()]; ok {
		return s, nil
	}

	file, err := os.Open(p.statePath())
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	defer file.Close()

	// In this order, a process that ends meanwhile is never taken for ready.
	ready, readyPID, err := holder(file, readyByte)
	if err != nil {
		return state{}, err
	}
	var s state
	// A crash, or a write under way, can leave the record torn.
	if json.NewDecoder(file).Decode(&s.record) != nil {
		s.record, ready = record{}, false
	}
	ready = ready && !killed(readyPID)
	if s.alive, s.pid, err = holder(file, aliveByte); err != nil {
		return state{}, err
	}
	s.ready = ready && s.alive && s.pid == readyPID
	return s, nil
}

// holder tells who has locked a byte, without getting in anybody's way.
func holder(file *os.File, offset int64) (locked bool, pid int, err error) {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK, Whence: io.SeekStart, Start: offset, Len: 1}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil {
		return false, 0, fmt.Errorf("test the lock on %s: %w", file.Name(), err)
	}
	if lock.Type == syscall.F_UNLCK {
		return false, 0, nil
	}
	return true, int(lock.Pid), nil
}

var pendingSignals = regexp.MustCompile(`(?m)^ShdPnd:\s*([0-9a-f]{16})$`)

// killed reports whether a process has been sent SIGKILL. It keeps its locks
// while the kernel frees its memory, which is long enough to fool the command
// that follows a kill -9. Only Linux tells.
func killed(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := pendingSignals.FindSubmatch(status)
	if match == nil {
		return false
	}
	pending, _ := strconv.ParseUint(string(match[1]), 16, 64)
	return pending&(1<<(syscall.SIGKILL-1)) != 0
}
