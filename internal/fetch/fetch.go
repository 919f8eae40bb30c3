// Package fetch downloads release files into a cache, checked against their published SHA-256.
package fetch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/slipway-k8s/slipway/internal/atomicfile"
	"github.com/slipway-k8s/slipway/pkg/fault"
)

// Artifact is one file of a release.
type Artifact struct {
	URL string
	// ChecksumURL holds a bare digest, or lines as sha256sum prints them.
	ChecksumURL string
	// Name is the program's file name. It is empty for a .tar.gz archive of programs.
	Name string
}

// Program is a file in the cache.
type Program struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	Path   string `json:"-"`
}

// Cache is a directory of programs, each named by its digest, and of indexes that say which of them
// an artifact held. It is safe for concurrent use, also by several processes.
type Cache struct {
	Dir string
}

// stallLimit is how long a download may go without a byte.
const stallLimit = time.Minute

// Get returns an artifact's programs, and downloads them unless the cache has them intact.
func (c Cache) Get(ctx context.Context, artifact Artifact, progress func(done, total int64)) ([]Program, error) {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return nil, err
	}
	index := c.index(artifact)
	lock := flock.New(index + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	if programs, ok := c.cached(index); ok {
		return programs, nil
	}
	programs, err := c.download(ctx, artifact, index+".partial", progress)
	if err != nil {
		return nil, fmt.Errorf("download %s: %w", artifact.URL, err)
	}
	return programs, atomicfile.Replace(index, func(w io.Writer) error { return json.NewEncoder(w).Encode(programs) })
}

// Available returns nil if the cache has an artifact, or its source has the artifact's checksum.
func (c Cache) Available(ctx context.Context, artifact Artifact) error {
	if _, ok := c.cached(c.index(artifact)); ok {
		return nil
	}
	_, err := checksum(ctx, artifact)
	return err
}

func (c Cache) index(artifact Artifact) string {
	return filepath.Join(c.Dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(artifact.URL))))
}

// cached trusts sizes only. The host checks each digest, and Evict drops a file that fails there.
func (c Cache) cached(index string) (programs []Program, ok bool) {
	data, err := os.ReadFile(index)
	if err != nil || json.Unmarshal(data, &programs) != nil {
		return nil, false
	}
	for i := range programs {
		p := &programs[i]
		p.Path = filepath.Join(c.Dir, p.SHA256)
		if info, err := os.Stat(p.Path); err != nil || info.Size() != p.Size {
			return nil, false
		}
	}
	return programs, true
}

// Evict removes a program from the cache if it no longer has its digest, so that Get downloads it again.
func (p Program) Evict() error {
	file, err := os.Open(p.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if sum, _, err := copyAndSum(io.Discard, file); err != nil || sum == p.SHA256 {
		return err
	}
	return os.Remove(p.Path)
}

// download uses the caller's locked name for its partial file, so one left by a killed worker is reused.
func (c Cache) download(ctx context.Context, artifact Artifact, partial string, progress func(done, total int64)) ([]Program, error) {
	want, err := checksum(ctx, artifact)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(partial)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = file.Close(), os.Remove(partial) }()
	got, err := get(ctx, artifact.URL, file, maxSize, progress)
	if err != nil {
		return nil, err
	}
	if got != want {
		return nil, fault.New(fault.NeedsPerson, "its SHA-256 is %s, but %s says %s", got, artifact.ChecksumURL, want).
			Fix("The file is damaged or was tampered with. Mend the source, then retry.")
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if artifact.Name == "" {
		return c.unpack(file, partial+".program")
	}
	program, err := c.add(artifact.Name, file, partial+".program")
	return []Program{program}, err
}

func checksum(ctx context.Context, artifact Artifact) (string, error) {
	var sums strings.Builder
	if _, err := get(ctx, artifact.ChecksumURL, &sums, 1<<20, func(_, _ int64) {}); err != nil {
		return "", fmt.Errorf("read its checksum from %s: %w", artifact.ChecksumURL, err)
	}
	want, ok := findSum(sums.String(), path.Base(artifact.URL))
	if !ok {
		return "", fault.New(fault.NeedsPerson, "%s has no SHA-256 for it", artifact.ChecksumURL).
			Fix("Check that the mirror serves the release's own checksum file.")
	}
	return want, nil
}

// get copies at most limit bytes of a URL to w, and returns their SHA-256.
func get(ctx context.Context, url string, w io.Writer, limit int64, progress func(done, total int64)) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallLimit, func() { cancel(fmt.Errorf("nothing has arrived for %s", stallLimit)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}
	// Some mirrors label a .tar.gz as gzip-encoded, and Go would then unpack it before it is checked.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusOK:
	case code >= 500, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return "", fmt.Errorf("the server answered %s", response.Status)
	default:
		return "", fault.New(fault.NeedsPerson, "the server answered %s", response.Status).
			Fix("Check the versions and the sources in the cluster file, and apply it again.")
	}

	sum, _, err := copyAndSum(w, Counting(io.LimitReader(response.Body, limit), func(done int64) {
		stall.Reset(stallLimit)
		progress(done, max(response.ContentLength, 0))
	}))
	return sum, err
}

// findSum also reads a list that is wrapped in a PGP signature, as runc's is.
func findSum(list, name string) (string, bool) {
	for line := range strings.Lines(strings.TrimPrefix(list, "\ufeff")) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if raw, err := hex.DecodeString(fields[0]); err != nil || len(raw) != sha256.Size {
			continue
		}
		if len(fields) == 1 || path.Base(strings.TrimPrefix(fields[1], "*")) == name {
			return strings.ToLower(fields[0]), true
		}
	}
	return "", false
}

func copyAndSum(w io.Writer, r io.Reader) (sum string, size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(w, hash), r)
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// Counting returns a reader that reports how many bytes have been read from r so far.
func Counting(r io.Reader, report func(done int64)) io.Reader {
	return io.TeeReader(r, &counter{report: report})
}

type counter struct {
	done   int64
	report func(int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.report(c.done)
	return len(p), nil
}
