//go:build linux

package parts

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/slipway-k8s/slipway/internal/release"
	"github.com/slipway-k8s/slipway/test/lab/internal/cache"
	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

// imageBuilder decides what goes into the images of one Kubernetes version.
type imageBuilder struct {
	store cache.Cache
	// donor is a Debian system, and kubernetes the directory with that version's programs.
	donor, kubernetes string
}

// addAll adds the images that kubeadm asks for, and busybox, as server.Content wants them.
func (b imageBuilder) addAll(ctx context.Context, version string, layouts map[string]string) error {
	kubeadm := filepath.Join(b.kubernetes, "kubeadm")
	list, err := command.Output(exec.CommandContext(ctx, kubeadm, "config", "images", "list", "--kubernetes-version", version))
	if err != nil {
		return err
	}
	for _, full := range append(strings.Fields(list), "registry.k8s.io/busybox:1") {
		_, reference, _ := strings.Cut(full, "/")
		repository, tag, _ := strings.Cut(reference, ":")
		name := path.Base(repository)
		recipe, err := b.recipe(ctx, name, tag)
		if err != nil {
			return err
		}
		if layouts[reference], err = b.store.Get(ctx, "image-"+name, recipe); err != nil {
			return err
		}
	}
	return nil
}

// addHAProxy adds Debian's HAProxy under the name of the official image, and at that image's path.
func addHAProxy(ctx context.Context, store cache.Cache, layouts map[string]string) error {
	donor, err := store.Get(ctx, "balancer", balancerSystem)
	if err != nil {
		return err
	}
	_, reference, _ := strings.Cut(release.HAProxy, "/")
	layouts[reference], err = store.Get(ctx, "image-haproxy", image{
		Donor: donor, Borrowed: []string{"/usr/sbin/haproxy"}, tree: tree{Links: links("usr/local/sbin", "/usr/sbin/haproxy", "haproxy")},
	})
	return err
}

func (b imageBuilder) recipe(ctx context.Context, name, tag string) (image, error) {
	switch name {
	case "kube-apiserver", "kube-controller-manager", "kube-scheduler":
		// conda-forge's builds need the C library's loader, even where ldd calls them static.
		return b.component(name, "/usr/bin/true"), nil
	case "kube-proxy":
		img := b.component(name, "/usr/sbin/xtables-nft-multi", "/usr/lib/*/xtables/*.so")
		img.Links = links("usr/sbin", "xtables-nft-multi",
			"iptables", "iptables-save", "iptables-restore", "ip6tables", "ip6tables-save", "ip6tables-restore")
		return img, nil
	case "etcd":
		for series, version := range etcdReleases {
			if strings.HasPrefix(tag, series+".") {
				return b.goImage(ctx, "etcd-"+version, etcd(version), "usr/local/bin")
			}
		}
	case "coredns":
		return b.goImage(ctx, name, coreDNS, "", "/coredns")
	case "pause":
		return b.goImage(ctx, name, pause, "", "/pause")
	case "busybox":
		return image{Cmd: []string{"sh"}, tree: tree{
			Dirs:  map[string]int64{"tmp": 0o1777},
			Files: map[string]string{"bin/busybox": filepath.Join(b.donor, "usr/bin/busybox")},
			Links: links("bin", "busybox", strings.Fields(busyboxApplets)...),
		}}, nil
	}
	return image{}, fmt.Errorf("kubeadm wants the image %s:%s, for which the lab has no recipe", name, tag)
}

const busyboxApplets = `awk cat chmod cp cut date dd df echo env false find grep head hostname httpd id ip kill
	ln ls mkdir mount mv nc netstat nslookup ping printf ps rm sed seq sh sha256sum sleep sort stat sync tail
	tee test timeout touch tr true uname wc wget`

func (b imageBuilder) component(name string, borrowed ...string) image {
	return image{
		tree:  tree{Files: map[string]string{"usr/local/bin/" + name: filepath.Join(b.kubernetes, name)}},
		Donor: b.donor, Borrowed: borrowed,
	}
}

func (b imageBuilder) goImage(ctx context.Context, item string, programs goPrograms, dir string, entrypoint ...string) (image, error) {
	built, err := b.store.Get(ctx, item, programs)
	if err != nil {
		return image{}, err
	}
	files := map[string]string{}
	for name := range programs.Packages {
		files[path.Join(dir, name)] = filepath.Join(built, name)
	}
	return image{tree: tree{Files: files}, Entrypoint: entrypoint}, nil
}

func links(dir, target string, names ...string) map[string]string {
	m := map[string]string{}
	for _, name := range names {
		m[path.Join(dir, name)] = target
	}
	return m
}
