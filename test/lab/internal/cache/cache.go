// Package cache keeps directories that are slow to make, keyed by the recipe that makes them.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Cache is a directory of built items. Several processes may share it.
type Cache struct {
	Dir      string
	Progress io.Writer
}

// Default returns the cache at $SLIPWAY_LAB_CACHE, or else in the user's cache directory.
func Default() (Cache, error) {
	dir := os.Getenv("SLIPWAY_LAB_CACHE")
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return Cache{}, fmt.Errorf("%w: set SLIPWAY_LAB_CACHE to a directory for the lab", err)
		}
		dir = filepath.Join(base, "slipway-lab")
	}
	dir, err := filepath.Abs(dir)
	return Cache{Dir: dir, Progress: os.Stderr}, err
}

// A Recipe fills an empty directory. Its JSON is its identity, so all that shapes the result belongs
// in exported fields. Naming another item's directory there makes it follow that item's changes.
type Recipe interface {
	Build(ctx context.Context, dir string) error
}

// Get returns the directory that recipe makes, and builds it first if need be. An item appears
// whole or not at all.
func (c Cache) Get(ctx context.Context, name string, recipe Recipe) (string, error) {
	identity, err := json.Marshal(recipe)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(identity)
	dir := filepath.Join(c.Dir, "items", fmt.Sprintf("%s-%x", name, sum[:6]))
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for another build of %s: %w", name, err)
	}
	defer func() { _ = lock.Unlock() }()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	_, _ = fmt.Fprintln(c.Progress, "lab: building", name)
	if err := build(ctx, recipe, dir); err != nil {
		return "", fmt.Errorf("building %s: %w", name, err)
	}
	return dir, nil
}

func build(ctx context.Context, recipe Recipe, dir string) error {
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil { // left by a build that was killed
		return err
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if err := recipe.Build(ctx, partial); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}
