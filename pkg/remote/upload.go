package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// File is a file to put on a host, owned by root.
type File struct {
	Path   string
	Mode   fs.FileMode
	SHA256 string
	Size   int64
	// Open is called only if the host lacks the file.
	Open func() (io.ReadCloser, error)
}

// FileOf returns a File that holds data.
func FileOf(path string, mode fs.FileMode, data []byte) File {
	sum := sha256.Sum256(data)
	return File{
		Path: path, Mode: mode, SHA256: hex.EncodeToString(sum[:]), Size: int64(len(data)),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	}
}

// Stamp is equal for files of equal content and mode.
func (f File) Stamp() string { return fmt.Sprintf("%s:%o", f.SHA256, f.Mode.Perm()) }

var (
	//go:embed scripts/stamps.sh
	stampsScript string
	//go:embed scripts/upload.sh
	uploadScript string
)

// Stamps returns the Stamp of each of the paths that is a regular file.
func (h *Host) Stamps(ctx context.Context, paths ...string) (map[string]string, error) {
	output, err := h.Run(ctx, Command{Script: stampsScript, Args: paths})
	if err != nil {
		return nil, fmt.Errorf("read checksums: %w", err)
	}
	lines := strings.Split(string(output), "\n")
	if len(lines) != len(paths)+1 {
		return nil, fmt.Errorf("read checksums: got %d for %d files", len(lines)-1, len(paths))
	}
	stamps := map[string]string{}
	for i, path := range paths {
		if lines[i] != "" {
			stamps[path] = lines[i]
		}
	}
	return stamps, nil
}

// Upload sends the files that the host lacks, in order. Each appears whole and checked, or not at all.
//
// StateDir/installed lists every path that an upload has written, and StateDir/originals keeps what
// stood there before.
func (w *Writer) Upload(ctx context.Context, files ...File) error {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	stamps, err := w.Stamps(ctx, paths...)
	if err != nil {
		return err
	}
	for _, file := range files {
		if stamps[file.Path] == file.Stamp() {
			continue
		}
		if err := w.upload(ctx, file); err != nil {
			return fmt.Errorf("upload %s: %w", file.Path, err)
		}
	}
	return nil
}

func (w *Writer) upload(ctx context.Context, file File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	args := []string{file.Path, fmt.Sprintf("%o", file.Mode.Perm()), file.SHA256}
	_, err = w.fenced(ctx, Command{Script: uploadScript, Args: args, Stdin: content})
	return err
}
