package release

import (
	"strings"
	"testing"

	"github.com/slipway-k8s/slipway/internal/fetch"
)

func TestFor(t *testing.T) {
	for version, minor := range map[string]uint{"1.32.0": 32, "1.34.11": 34, "1.37.0-rc.1": 37} {
		if line, err := For(version); err != nil || line.Minor != minor {
			t.Errorf("%s: got the line %d (%v), want %d", version, line.Minor, err, minor)
		}
	}
	for version, refusal := range map[string]string{
		"1.31.9": "from 1.32 to 1.37", "1.38.0": "not supported", "2.34.0": "not supported",
		"1.34": "not a full version", "latest": "not a full version", "": "not a full version",
	} {
		if _, err := For(version); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%q: got %v, want %q", version, err, refusal)
		}
	}
}

func TestLinesHaveNoGapsAndSuitThemselves(t *testing.T) {
	for i, line := range lines {
		if line.Minor != lines[0].Minor+uint(i) || !line.Suits(line.Containerd) {
			t.Errorf("line %d is %+v", i, line)
		}
	}
}

func TestSuits(t *testing.T) {
	for containerd, want := range map[string]bool{
		"1.7.0": true, "v1.7.27": true, "1.7.24~ds1": true, "1.7.28-0ubuntu1~24.04.1": true, "1.10.0": true, "2.0.0-rc.1": true,
		"1.6.39": false, "1.6.20~ds1": false, "": false, "unknown": false,
	} {
		if got := (Line{OldestContainerd: "1.7"}).Suits(containerd); got != want {
			t.Errorf("%q: got %t, want %t", containerd, got, want)
		}
	}
}

func TestArtifactsFollowUpstreamsLayout(t *testing.T) {
	for got, want := range map[fetch.Artifact][3]string{
		Kubernetes("M", "1.34.3", "arm64", "kubelet"): {"M/v1.34.3/bin/linux/arm64/kubelet", "M/v1.34.3/bin/linux/arm64/kubelet.sha256", "kubelet"},
		Runc("M", "1.3.6", "arm64"):                   {"M/v1.3.6/runc.arm64", "M/v1.3.6/runc.sha256sum", "runc"},
		Containerd("M", "2.0.11", "amd64"): {
			"M/v2.0.11/containerd-static-2.0.11-linux-amd64.tar.gz", "M/v2.0.11/containerd-static-2.0.11-linux-amd64.tar.gz.sha256sum",
		},
		CNIPlugins("M", "1.5.1", "amd64"): {"M/v1.5.1/cni-plugins-linux-amd64-v1.5.1.tgz", "M/v1.5.1/cni-plugins-linux-amd64-v1.5.1.tgz.sha256"},
	} {
		if [3]string{got.URL, got.ChecksumURL, got.Name} != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
