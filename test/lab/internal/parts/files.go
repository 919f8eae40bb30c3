//go:build linux

package parts

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// tree is the content of a tar archive, by path in the archive.
type tree struct {
	// Files names the file that each entry is copied from.
	Files map[string]string
	// Links gives the targets of symbolic links.
	Links map[string]string
	// Dirs gives the modes of directories that must exist though empty.
	Dirs map[string]int64
}

// writeTar writes the same bytes for the same content: sorted, with no times or owners.
func (t tree) writeTar(w io.Writer) error {
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(t.Dirs)) {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: t.Dirs[name]}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		info, err := os.Stat(t.Files[name])
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err != nil {
			return err
		}
		if err := copyFrom(t.Files[name], archive); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Links)) {
		link := tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: t.Links[name], Mode: 0o777}
		if err := archive.WriteHeader(&link); err != nil {
			return err
		}
	}
	return archive.Close()
}

func create(path string, mode fs.FileMode, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

func copyFrom(path string, w io.Writer) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return errors.Join(err, f.Close())
}

func checksum(path string) (string, error) {
	hash := sha256.New()
	err := copyFrom(path, hash)
	return hex.EncodeToString(hash.Sum(nil)), err
}
