package fetch

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// maxSize bounds a download, and all that an archive unpacks to. Real releases are a tenth of it.
const maxSize = 2 << 30

// unpack adds an archive's executable files to the cache. No name from the archive is used as a path.
func (c Cache) unpack(archive io.Reader, scratch string) ([]Program, error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, notARelease(err)
	}
	var programs []Program
	for entries := tar.NewReader(io.LimitReader(unzipped, maxSize)); ; {
		entry, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF) && len(programs) == 0:
			return nil, notARelease(errors.New("it holds no executable file"))
		case errors.Is(err, io.EOF):
			return programs, nil
		case err != nil:
			return nil, notARelease(err)
		case entry.Typeflag != tar.TypeReg || entry.Mode&0o111 == 0:
			continue
		}
		program, err := c.add(path.Base(entry.Name), entries, scratch)
		if err != nil {
			return nil, fmt.Errorf("unpack %q: %w", entry.Name, err)
		}
		programs = append(programs, program)
	}
}

// notARelease needs a person: the file has its published digest, so another download would be no better.
func notARelease(cause error) error {
	return fault.New(fault.NeedsPerson, "it is not a .tar.gz archive of programs: %w", cause).
		Fix("Check that the mirror serves the release's own file.")
}

func (c Cache) add(name string, content io.Reader, scratch string) (Program, error) {
	file, err := os.Create(scratch)
	if err != nil {
		return Program{}, err
	}
	defer func() { _ = os.Remove(scratch) }()
	sum, size, err := copyAndSum(file, content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return Program{}, err
	}
	program := Program{Name: name, SHA256: sum, Size: size, Path: filepath.Join(c.Dir, sum)}
	return program, os.Rename(scratch, program.Path)
}
