package engine

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxLogSize = 10 << 20
	tailSize   = 4 << 10
)

// openLog opens a log for a process to write to, and returns its size so far.
// The process gets the file itself, so that a panic is logged too.
func openLog(path string) (*os.File, int64, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, 0, err
	}
	if err := rotateLog(path); err != nil {
		return nil, 0, err
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, 0, err
	}
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		log.Close()
		return nil, 0, err
	}
	return log, size, nil
}

// rotateLog moves the end of an overgrown log to path.1. It copies and
// truncates, as the writer keeps the file open; a line written in between is lost.
func rotateLog(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || info.Size() <= maxLogSize {
		return err
	}
	end, err := readEnd(path, 0, maxLogSize)
	if err != nil {
		return err
	}
	// Truncate even when the copy fails: the disk may be full.
	return errors.Join(os.WriteFile(path+".1", end, 0o600), os.Truncate(path, 0))
}

// tailLog returns the last lines that were written after offset.
func tailLog(path string, offset int64) string {
	end, _ := readEnd(path, offset, tailSize) // it only adds detail to another error
	tail := strings.TrimSpace(string(end))
	if _, whole, ok := strings.Cut(tail, "\n"); ok && len(end) == tailSize {
		return whole
	}
	return tail
}

// readEnd returns the last limit bytes of what follows offset.
func readEnd(path string, offset, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(offset, size-limit), limit))
}
