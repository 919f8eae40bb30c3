//go:build linux

package parts

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

// image is the recipe for an OCI layout that holds one image of one layer.
type image struct {
	tree
	Entrypoint, Cmd []string
	// Borrowed are shell patterns for programs that come from Donor, with the libraries they load.
	Donor    string
	Borrowed []string
}

func (i image) Build(ctx context.Context, dir string) error {
	files, err := i.borrow(ctx)
	if err != nil {
		return err
	}
	maps.Copy(files, i.Files)
	i.Files = files

	// The layer stays uncompressed: a lab is short of cores, never of bandwidth.
	var layer bytes.Buffer
	if err := i.writeTar(&layer); err != nil {
		return err
	}
	img := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	img, err = mutate.ConfigFile(img, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: i.Entrypoint, Cmd: i.Cmd, Env: []string{RootPath}},
	})
	if err != nil {
		return err
	}
	if img, err = mutate.AppendLayers(img, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer)); err != nil {
		return err
	}
	store, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	return store.AppendImage(img)
}

var lddLibrary = regexp.MustCompile(`(/\S+) \(0x`)

// borrow finds the borrowed programs and their libraries, in the form of tree.Files.
func (i image) borrow(ctx context.Context) (map[string]string, error) {
	files := map[string]string{}
	if len(i.Borrowed) == 0 {
		return files, nil
	}
	inDonor := func(program string, args []string) (string, error) {
		return command.Output(Chroot(ctx, i.Donor, "/bin/sh", "-c", program+" "+strings.Join(args, " ")))
	}
	programs, err := inDonor("ls", i.Borrowed)
	if err != nil {
		return nil, err
	}
	paths := strings.Fields(programs)
	libraries, err := inDonor("ldd", paths)
	if err != nil {
		return nil, err
	}
	for _, match := range lddLibrary.FindAllStringSubmatch(libraries, -1) {
		paths = append(paths, match[1])
	}
	// Links are resolved inside the donor, or an absolute one would lead to this machine's file.
	resolved, err := inDonor("realpath -e", paths)
	if err != nil {
		return nil, err
	}
	for n, source := range strings.Fields(resolved) {
		files[strings.TrimPrefix(paths[n], "/")] = filepath.Join(i.Donor, source)
	}
	return files, nil
}
