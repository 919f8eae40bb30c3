//go:build lab

// Package e2e drives the built programs against real hosts in the lab.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// labFileEnv names the lab's own cluster file. It is set once the tests run inside the lab's network.
const labFileEnv = "SLIPWAY_E2E_LAB_FILE"

// versions are the Kubernetes versions that the lab serves. The first is the one in its cluster file.
var versions = []string{"1.33.4"}

// TestMain boots one lab for all tests, and runs them again inside its network, which has no way out.
func TestMain(m *testing.M) {
	if os.Getenv(labFileEnv) != "" {
		m.Run()
		return
	}
	if err := runInLab(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runInLab() (err error) {
	dir, err := os.MkdirTemp("", "slipway-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	lab := func(args ...string) error {
		cmd := exec.Command(program("lab"), args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		return cmd.Run()
	}

	file := filepath.Join(dir, "lab.yaml")
	up := []string{"up", "--control-planes", "1", "--workers", "5", "--spec", file}
	for _, version := range versions {
		up = append(up, "--version", version)
	}
	if err := lab(up...); err != nil {
		return fmt.Errorf("boot the lab: %w", err)
	}
	defer func() { err = errors.Join(err, lab("down")) }()
	if err := os.Setenv(labFileEnv, file); err != nil {
		return err
	}
	return lab(slices.Concat([]string{"run", "--"}, os.Args)...)
}

// program returns the path of one that make has built.
func program(name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "bin", name))
	if err != nil {
		panic(err)
	}
	return path
}
