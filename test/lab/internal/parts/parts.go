//go:build linux

// Package parts builds what a lab is made of: the hosts' root, the mirror's files and the images.
package parts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-k8s/slipway/test/lab/internal/cache"
	"github.com/slipway-k8s/slipway/test/lab/internal/server"
)

// DefaultKubernetes leaves room for an upgrade.
const DefaultKubernetes = "1.33.4"

// KubernetesVersions are those that both conda-forge and the official site have.
var KubernetesVersions = []string{"1.32.3", DefaultKubernetes, "1.34.3"}

// Set is all that one lab needs.
type Set struct {
	// HostRoot is the root file system that every host starts from.
	HostRoot string
	// Kubernetes is the first of the versions asked for.
	Kubernetes string
	Runtime    RuntimeVersions
	Content    server.Content
}

// Build returns the parts for the given Kubernetes versions, and makes those that are not cached.
// It makes one at a time, since each build keeps all cores busy.
func Build(ctx context.Context, store cache.Cache, versions []string) (Set, error) {
	if err := checkVersions(versions); err != nil {
		return Set{}, err
	}
	if err := installTools(ctx, store.Progress); err != nil {
		return Set{}, err
	}
	hostRoot, err := store.Get(ctx, "host", hostSystem)
	if err != nil {
		return Set{}, err
	}
	donor, err := store.Get(ctx, "donor", donorSystem)
	if err != nil {
		return Set{}, err
	}
	runtimeVersions, err := readRuntimeVersions(ctx, donor)
	if err != nil {
		return Set{}, err
	}
	runtimeFiles, err := store.Get(ctx, "runtime", runtimeReleases(donor, runtimeVersions))
	if err != nil {
		return Set{}, err
	}
	content := server.Content{Files: []string{runtimeFiles}, Images: map[string]string{}}
	if err := addHAProxy(ctx, store, content.Images); err != nil {
		return Set{}, err
	}

	for _, version := range versions {
		release := newKubernetes(version)
		files, err := store.Get(ctx, "kubernetes-"+version, release)
		if err != nil {
			return Set{}, err
		}
		content.Files = append(content.Files, files)

		builder := imageBuilder{store: store, donor: donor, kubernetes: release.binDir(files)}
		if err := builder.addAll(ctx, version, content.Images); err != nil {
			return Set{}, err
		}
	}
	return Set{HostRoot: hostRoot, Kubernetes: versions[0], Runtime: runtimeVersions, Content: content}, nil
}

func checkVersions(versions []string) error {
	known := strings.Join(KubernetesVersions, ", ")
	if len(versions) == 0 {
		return fmt.Errorf("no Kubernetes version: choose from %s", known)
	}
	for _, version := range versions {
		if !slices.Contains(KubernetesVersions, version) {
			return fmt.Errorf("the lab has no Kubernetes %q: choose from %s", version, known)
		}
	}
	return nil
}
