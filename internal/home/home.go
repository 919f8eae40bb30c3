// Package home finds the directory that holds all of Slipway's local state,
// and names the files in it.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Env is the environment variable that chooses the directory.
const Env = "SLIPWAY_HOME"

// Dir is the absolute path of a state directory.
type Dir string

// Find returns $SLIPWAY_HOME, else $XDG_STATE_HOME/slipway, else
// ~/.local/state/slipway. It creates the directory, for its owner alone.
func Find() (Dir, error) {
	path, err := locate()
	if err != nil {
		return "", fmt.Errorf("find the state directory: %w; name one with %s", err, Env)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", fmt.Errorf("create the state directory: %w; name a writable one with %s", err, Env)
	}
	return Dir(path), nil
}

func locate() (string, error) {
	if path := os.Getenv(Env); path != "" {
		return filepath.Abs(path)
	}
	// The XDG specification says to ignore a relative path.
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "slipway"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(user, ".local", "state", "slipway"))
}

// Store is the SQLite file of Slipway's own store.
func (d Dir) Store() string { return d.join("slipway.db") }

// Key is the file with the key that seals the store's secrets.
func (d Dir) Key() string { return d.join("seal.key") }

// Cache is the directory of downloaded programs.
func (d Dir) Cache() string { return d.join("cache") }

// Temporal is the SQLite file of the local Temporal server.
func (d Dir) Temporal() string { return d.join("temporal.db") }

// Logs is the directory of the local engine's logs.
func (d Dir) Logs() string { return d.join("logs") }

// Run is the directory of the local engine's locks and addresses.
func (d Dir) Run() string { return d.join("run") }

func (d Dir) join(name string) string { return filepath.Join(string(d), name) }
