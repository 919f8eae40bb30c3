package release

import (
	"fmt"

	"github.com/slipway-k8s/slipway/internal/fetch"
)

// Each function takes the base URL of a release site, or of a mirror with the same layout.

// Kubernetes locates kubeadm, kubelet or kubectl.
func Kubernetes(base, version, arch, program string) fetch.Artifact {
	url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", base, version, arch, program)
	return fetch.Artifact{URL: url, ChecksumURL: url + ".sha256", Name: program}
}

// Containerd locates the static build, because the usual one needs a newer glibc than many hosts have.
func Containerd(base, version, arch string) fetch.Artifact {
	url := fmt.Sprintf("%s/v%[2]s/containerd-static-%[2]s-linux-%s.tar.gz", base, version, arch)
	return fetch.Artifact{URL: url, ChecksumURL: url + ".sha256sum"}
}

// Runc locates runc.
func Runc(base, version, arch string) fetch.Artifact {
	dir := fmt.Sprintf("%s/v%s/", base, version)
	return fetch.Artifact{URL: dir + "runc." + arch, ChecksumURL: dir + "runc.sha256sum", Name: "runc"}
}

// CNIPlugins locates the reference CNI plugins.
func CNIPlugins(base, version, arch string) fetch.Artifact {
	url := fmt.Sprintf("%s/v%[2]s/cni-plugins-linux-%s-v%[2]s.tgz", base, version, arch)
	return fetch.Artifact{URL: url, ChecksumURL: url + ".sha256"}
}
