package spec

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/slipway-k8s/slipway/internal/release"
)

func (s *Sources) complete(at *place) {
	s.Kubernetes = checkURL(at.key("kubernetes"), cmp.Or(s.Kubernetes, "https://dl.k8s.io/release"))
	s.Containerd = checkURL(at.key("containerd"), cmp.Or(s.Containerd, "https://github.com/containerd/containerd/releases/download"))
	s.Runc = checkURL(at.key("runc"), cmp.Or(s.Runc, "https://github.com/opencontainers/runc/releases/download"))
	s.CNIPlugins = checkURL(at.key("cniPlugins"), cmp.Or(s.CNIPlugins, "https://github.com/containernetworking/plugins/releases/download"))
}

// checkURL returns a base URL with no trailing slash. Its faults never show the URL, which may hold a token.
func checkURL(at *place, s string) string {
	u, err := url.Parse(s)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https":
		at.fault("must be a URL that starts with https:// or http://")
	case u.User != nil:
		at.fault("must not hold a user or a password, since URLs are stored and logged; remove them")
	case strings.ContainsAny(s, "?#"):
		at.fault(`must not have a query or a fragment, since paths are added to it; remove all from the "?" or "#" on`)
	case !isHostPort(u.Host):
		at.fault("the URL's host must be an IP address or a DNS name, with an optional port")
	default:
		u.Host = strings.ToLower(u.Host)
		return strings.TrimRight(u.String(), "/")
	}
	return s
}

// isHostPort reports whether s is host[:port], with an IPv6 host in brackets.
func isHostPort(s string) bool {
	host, port, err := net.SplitHostPort(s)
	if err != nil {
		host, port, err = net.SplitHostPort(s + ":443")
	}
	_, ok := canonicalHost(host)
	return err == nil && ok && isPort(port)
}

func (im *Images) complete(at *place) {
	im.Registry = strings.TrimRight(cmp.Or(im.Registry, "registry.k8s.io"), "/")
	if _, ok := parseImage(im.Registry + "/pause:1"); !ok {
		at.key("registry").fault("must be host[:port][/path], such as registry.example.com/k8s, with no scheme, user or tag")
	}
	checkKubeadmImage(at.key("etcd"), im.Etcd, "etcd", "registry.k8s.io/etcd:3.6.5-0")
	checkKubeadmImage(at.key("coreDNS"), im.CoreDNS, "coredns", "registry.k8s.io/coredns/coredns:v1.12.1")
	im.HAProxy = cmp.Or(im.HAProxy, release.HAProxy)
	if _, ok := parseImage(im.HAProxy); !ok {
		at.key("haproxy").fault("must be a full reference with a registry and a tag, such as %s", release.HAProxy)
	}
	if _, ok := parseImage(im.Pause); im.Pause != "" && !ok {
		at.key("pause").fault("must be a full reference with a registry and a tag, such as registry.k8s.io/pause:3.10")
	}
}

// parseImage takes only references that spell out their registry and their tag or digest.
func parseImage(s string) (name.Reference, bool) {
	ref, err := name.ParseReference(s, name.WithDefaultRegistry(""), name.WithDefaultTag(""))
	if err != nil {
		return nil, false
	}
	registry, _, _ := strings.Cut(s, "/")
	return ref, ref.Context().RegistryStr() != "" && ref.Identifier() != "" && isHostPort(registry) && !strings.Contains(s, "//")
}

// checkKubeadmImage checks an image for which kubeadm takes a repository and a tag, and supplies the name.
func checkKubeadmImage(at *place, image, base, example string) {
	if image == "" {
		return
	}
	ref, ok := parseImage(image)
	if _, tagged := ref.(name.Tag); !ok || !tagged {
		at.fault("must be a full reference with a registry and a tag but no digest, such as %s", example)
	} else if got := path.Base(ref.Context().RepositoryStr()); got != base {
		at.fault("kubeadm needs the image to be called %q, not %s; copy it to a name such as %s", base, quote(got), example)
	}
}

func completeRegistries(list *place, registries []Registry) {
	seen := firsts[string]{}
	for i := range registries {
		r, at := &registries[i], list.index(i)
		r.Name = strings.ToLower(r.Name)
		if !isHostPort(r.Name) {
			at.key("name").fault("must be host[:port] as images name it, such as docker.io, with no scheme or path")
		} else if first := seen.before(r.Name, at); first != nil {
			at.key("name").fault("%s is also %s; list all its mirrors in one entry", r.Name, first)
		}
		if len(r.Mirrors) == 0 {
			at.key("mirrors").fault("is required; list at least one URL")
		}
		for j := range r.Mirrors {
			r.Mirrors[j] = checkURL(at.key("mirrors").index(j), r.Mirrors[j])
		}
	}
}
