//go:build linux

package parts

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

// RuntimeVersions are the upstream versions of the container runtime's parts on the mirror.
type RuntimeVersions struct {
	Containerd, Runc, CNIPlugins string
}

// upstreamVersion finds 1.7.24 in Debian's 1.7.24~ds1-6.
var upstreamVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

func readRuntimeVersions(ctx context.Context, donor string) (RuntimeVersions, error) {
	var v RuntimeVersions
	for pkg, version := range map[string]*string{
		"containerd": &v.Containerd, "runc": &v.Runc, "containernetworking-plugins": &v.CNIPlugins,
	} {
		out, err := command.Output(Chroot(ctx, donor, "/usr/bin/dpkg-query", "--show", "--showformat=${Version}", pkg))
		if err != nil {
			return v, err
		}
		if *version = upstreamVersion.FindString(out); *version == "" {
			return v, fmt.Errorf("no upstream version in %q, the version of Debian's %s", out, pkg)
		}
	}
	return v, nil
}

// runtimeReleases lays Debian's programs out as their makers' release pages do.
func runtimeReleases(donor string, v RuntimeVersions) assets {
	from := func(dir, prefix string, names ...string) tree {
		files := map[string]string{}
		for _, name := range names {
			files[prefix+name] = filepath.Join(donor, dir, name)
		}
		return tree{Files: files}
	}
	containerd := fmt.Sprintf("containerd-static-%s-linux-%s.tar.gz", v.Containerd, runtime.GOARCH)
	plugins := fmt.Sprintf("cni-plugins-linux-%s-v%s.tgz", runtime.GOARCH, v.CNIPlugins)
	return assets{{
		Dir: "containerd/v" + v.Containerd, Name: containerd, Checksums: containerd + ".sha256sum",
		Archive: from("usr/bin", "bin/", "containerd", "containerd-shim-runc-v2", "ctr"),
	}, {
		Dir: "runc/v" + v.Runc, Name: "runc." + runtime.GOARCH, Checksums: "runc.sha256sum",
		Program: filepath.Join(donor, "usr/sbin/runc"),
	}, {
		Dir: "cni-plugins/v" + v.CNIPlugins, Name: plugins, Checksums: plugins + ".sha256",
		Archive: from("usr/lib/cni", "./", "bandwidth", "bridge", "dhcp", "firewall", "host-device", "host-local",
			"ipvlan", "loopback", "macvlan", "portmap", "ptp", "sbr", "static", "tuning", "vlan", "vrf"),
	}}
}

// assets is the recipe for a part of the mirror.
type assets []asset

// asset is a bare Program or a gzipped Archive, beside a file of Checksums in sha256sum's format.
type asset struct {
	Dir, Name, Checksums string
	Program              string
	Archive              tree
}

func (as assets) Build(_ context.Context, root string) error {
	for _, a := range as {
		dir := filepath.Join(root, a.Dir)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := create(filepath.Join(dir, a.Name), 0o644, a.write); err != nil {
			return err
		}
		sum, err := checksum(filepath.Join(dir, a.Name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, a.Checksums), []byte(sum+"  "+a.Name+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (a asset) write(w io.Writer) error {
	if a.Program != "" {
		return copyFrom(a.Program, w)
	}
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	return errors.Join(a.Archive.writeTar(compressed), compressed.Close())
}
