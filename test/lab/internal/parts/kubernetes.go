//go:build linux

package parts

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/slipway-k8s/slipway/test/lab/internal/command"
)

// kubernetes is the recipe for one release's part of the mirror.
type kubernetes struct {
	Version  string
	Programs []string
	// Site is where the programs are downloaded from. When it is empty, they come from conda-forge.
	Site string
}

func newKubernetes(version string) kubernetes {
	k := kubernetes{Version: version, Programs: []string{
		"kubeadm", "kubelet", "kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy",
	}}
	if _, err := exec.LookPath("micromamba"); err != nil {
		k.Site = "https://dl.k8s.io/release"
	}
	return k
}

func (k kubernetes) releasePath() string { return "/v" + k.Version + "/bin/linux/" + runtime.GOARCH }

// binDir is where the programs are in the built item.
func (k kubernetes) binDir(dir string) string {
	return filepath.Join(dir, "kubernetes", k.releasePath())
}

func (k kubernetes) Build(ctx context.Context, dir string) error {
	bin := k.binDir(dir)
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	fetch := k.fromSite
	if k.Site == "" {
		fetch = k.fromConda
	}
	if err := fetch(ctx, bin); err != nil {
		return err
	}
	for _, name := range k.Programs {
		program := filepath.Join(bin, name)
		sum, err := checksum(program)
		if err != nil {
			return err
		}
		if err := os.WriteFile(program+".sha256", []byte(sum), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (k kubernetes) fromConda(ctx context.Context, bin string) error {
	prefix := filepath.Join(bin, "conda")
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"}
	for _, pkg := range []string{"kubernetes-server", "kubernetes-node", "kubernetes-client"} {
		args = append(args, pkg+"="+k.Version)
	}
	if err := command.Run(exec.CommandContext(ctx, "micromamba", args...)); err != nil {
		return err
	}
	for _, name := range k.Programs {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(prefix)
}

func (k kubernetes) fromSite(ctx context.Context, bin string) error {
	for _, name := range k.Programs {
		url, program := k.Site+k.releasePath()+"/"+name, filepath.Join(bin, name)
		var published strings.Builder
		if err := download(ctx, url+".sha256", &published); err != nil {
			return err
		}
		if err := create(program, 0o755, func(w io.Writer) error { return download(ctx, url, w) }); err != nil {
			return err
		}
		got, err := checksum(program)
		if err != nil {
			return err
		}
		if want := strings.TrimSpace(published.String()); got != want {
			return fmt.Errorf("%s has SHA-256 %s, but the site says %s: try again", url, got, want)
		}
	}
	return nil
}

func download(ctx context.Context, url string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, resp.Status)
	}
	_, err = io.Copy(w, resp.Body)
	return err
}
