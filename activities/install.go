package activities

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"

	"github.com/slipway-k8s/slipway/internal/fetch"
	"github.com/slipway-k8s/slipway/internal/render"
	"github.com/slipway-k8s/slipway/pkg/fault"
	"github.com/slipway-k8s/slipway/pkg/remote"
)

// Install downloads programs to the worker, so that hosts need no internet, and uploads them in order.
func (c *Call) Install(ctx context.Context, host *remote.Writer, downloads []render.Download) error {
	for _, download := range downloads {
		url := download.Artifact.URL
		programs, err := c.Cache.Get(ctx, download.Artifact, c.Transfer("download "+path.Base(url)))
		if err != nil {
			return err
		}
		for _, name := range download.Programs {
			i := slices.IndexFunc(programs, func(p fetch.Program) bool { return p.Name == name })
			if i < 0 {
				return fault.New(fault.NeedsPerson, "%s does not hold the program %s", url, name).
					Fix("Check the versions and the sources in the cluster file, and apply it again.")
			}
			if err := host.Upload(ctx, c.file(download.Dir, programs[i])); err != nil {
				return errors.Join(err, programs[i].Evict())
			}
			c.Logf(ctx, "installed %s from %s", path.Join(download.Dir, name), url)
		}
	}
	return nil
}

func (c *Call) file(dir string, program fetch.Program) remote.File {
	report := c.Transfer("upload " + program.Name)
	return remote.File{
		Path: path.Join(dir, program.Name), Mode: 0o755, SHA256: program.SHA256, Size: program.Size,
		Open: func() (io.ReadCloser, error) {
			file, err := os.Open(program.Path)
			return struct {
				io.Reader
				io.Closer
			}{fetch.Counting(file, func(done int64) { report(done, program.Size) }), file}, err
		},
	}
}
