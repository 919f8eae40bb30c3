package buildinfo

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"sync"
)

// headSize is how far into an executable the go command looks for the build
// ID, a hash of the whole program that the linker puts near its start.
const headSize = 32 << 10

// ID identifies the running program. Unlike Version, it differs between two
// development builds, and it is the same for every copy of one build.
func ID() string { return id() }

var id = sync.OnceValue(func() string {
	// On Linux, this link leads to the running program even after a rebuild
	// has replaced its file.
	sum, err := fingerprint("/proc/self/exe")
	if err != nil {
		path, _ := os.Executable() // on failure, so does fingerprint
		if sum, err = fingerprint(path); err != nil {
			return Version()
		}
	}
	return Version() + "/" + sum
})

// fingerprint hashes the part of an executable that holds its build ID.
func fingerprint(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, io.LimitReader(f, headSize)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}
