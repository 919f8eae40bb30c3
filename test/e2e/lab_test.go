//go:build lab

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait. It is no measure of speed.
const patience = 8 * time.Minute

// eventually polls until check passes.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	for deadline, tick := time.Now().Add(patience), time.Tick(200*time.Millisecond); ; <-tick {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

func tryLab(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program("lab"), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("lab %s: %w\n%s%s", strings.Join(args, " "), err, output, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

func lab(t *testing.T, args ...string) string {
	t.Helper()
	output, err := tryLab("", args...)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

// tryOn runs a script as root on a host, not through sshd.
func tryOn(host, script string) (string, error) {
	return tryLab("", "exec", host, "--", "bash", "-euo", "pipefail", "-c", script)
}

func on(t *testing.T, host, script string) string {
	t.Helper()
	output, err := tryOn(host, script)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func reboot(t *testing.T, host string) {
	t.Helper()
	lab(t, "kill", host)
	lab(t, "boot", host)
}

// address returns the IPv4 address of a host such as n2.
func address(host string) string { return "198.18.0.1" + host[1:] }

// labFile returns the path of a file in the lab's state directory.
func labFile(t *testing.T, name string) string { return filepath.Join(lab(t, "dir"), name) }

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// clusterFile is the text of a cluster file.
type clusterFile string

var hostLines = regexp.MustCompile(`(?m)(^  - \{address: .*\n)+`)

// newFile returns the lab's cluster file with another name, and with hosts that come from plane and worker.
func newFile(t *testing.T, name string, hosts ...string) clusterFile {
	t.Helper()
	text := hostLines.ReplaceAllLiteralString(read(t, os.Getenv(labFileEnv)), strings.Join(hosts, ""))
	return clusterFile(text).with(t, "name: lab\n", "name: "+name+"\n")
}

func plane(host string, more ...string) string  { return hostLine(host, "control-plane", more) }
func worker(host string, more ...string) string { return hostLine(host, "worker", more) }

func hostLine(host, role string, more []string) string {
	return fmt.Sprintf("  - {%s}\n", strings.Join(append([]string{"address: " + address(host), "name: " + host, "role: " + role}, more...), ", "))
}

func (f clusterFile) with(t *testing.T, old, replacement string) clusterFile {
	t.Helper()
	if !strings.Contains(string(f), old) {
		t.Fatalf("the cluster file has no %q:\n%s", old, f)
	}
	return clusterFile(strings.Replace(string(f), old, replacement, 1))
}

func (f clusterFile) save(t *testing.T) string { return write(t, "cluster.yaml", string(f)) }

// footprint describes all that Slipway could change or restart on a host.
func footprint(t *testing.T, host string) string {
	t.Helper()
	return on(t, host, `
		find /etc /usr/local /opt /root -xdev \( -type f -o -type l \) -printf '%p %m %i %T@\n' | sort
		systemctl show -p Id -p InvocationID kubelet containerd slipway-boot slipway-balancer slipway-network.timer
		if systemctl -q is-active containerd; then ctr -n k8s.io tasks list | sort; fi
		journalctl -q -o cat | grep -c 'Started.*Slipway job' || true`)
}

// jobRuns counts how often systemd has started one of Slipway's jobs on a host, over all boots.
func jobRuns(t *testing.T, host, job string) int {
	t.Helper()
	return len(regexp.MustCompile(`(?m)^Started .*Slipway job `+job+`\.$`).FindAllString(on(t, host, "journalctl -q -o cat _PID=1"), -1))
}

// awaitJobOutput returns as soon as a job on the host has printed text.
func awaitJobOutput(t *testing.T, host, job, text string) {
	t.Helper()
	on(t, host, fmt.Sprintf(`until grep -sqF %q /var/lib/slipway-node/jobs/%s/output; do sleep 0.05; done`, text, job))
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("found no %q in:\n%s", want, text)
		}
	}
}

func unchanged(t *testing.T, what, before, after string) {
	t.Helper()
	if before == after {
		return
	}
	only := func(in, notIn string) (lines string) {
		for line := range strings.Lines(in) {
			if !strings.Contains(notIn, line) {
				lines += line
			}
		}
		return lines
	}
	t.Errorf("%s has changed. Before:\n%s\nAfter:\n%s", what, only(before, after), only(after, before))
}
