package starter

import (
	"crypto/ed25519"
	"fmt"
	"net"
	"strings"
	"testing"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/internal/engine"
	"github.com/slipway-k8s/slipway/pkg/progress"
	"github.com/slipway-k8s/slipway/workflows"
)

// lockedHost returns a cluster file whose one host refuses every login. That parks an operation on a real engine.
func lockedHost(t *testing.T) string {
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	config := &ssh.ServerConfig{PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) { return nil, ssh.ErrNoAuth }}
	config.AddHostKey(key)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() { _, _, _, _ = ssh.NewServerConn(conn, config) }()
		}
	}()
	return strings.Replace(smallFile, "{address: 127.0.0.1}",
		fmt.Sprintf("{address: 127.0.0.1, name: n1, ssh: {port: %d}}", listener.Addr().(*net.TCPAddr).Port), 1)
}

func (t terminal) expect(epoch int64, state progress.State) {
	t.Helper()
	var r clusterReport
	t.decode(&r, 0, "status", "small")
	if op := r.Operation; op.Epoch != epoch || op.State != state || (r.Conditions[0].Status == "False") != state.Ended() {
		t.Fatalf("operation %d is %s with %+v, want %d %s", op.Epoch, op.State, r.Conditions, epoch, state)
	}
}

func (t terminal) temporal() client.Client {
	var status engine.Status
	t.decode(&status, 0, "engine", "start")
	c, err := engine.Dial(t.Context(), status, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestSteeringAParkedOperation(t *testing.T) {
	term := newTerminal(t)
	file := lockedHost(t)
	term.write("cluster.yaml", file)
	term.says("refused the login", 3, "apply", "--yes")
	term.says("Attaching", 3, "apply", "--yes")
	term.expect(1, progress.Parked)

	term.run(0, "engine", "stop")
	term.says("parked", 0, "list")
	term.says("cannot do without host/n1/facts", 2, "skip", "small")
	term.says("no parked step has the ID", 2, "retry", "small", "--step", "host/n2/facts")
	term.run(0, "retry", "small", "--step", "host/n1/facts")
	term.says("slipway retry small", 3, "follow", "small")
	if stdout, _ := term.run(0, "logs", "small", "--host", "n1"); strings.Count(stdout, "failed: ") != 3 {
		t.Errorf("want three failed logins in:\n%s", stdout)
	}
	term.says("has no API yet", 1, "kubeconfig", "small")

	term.run(0, "pause", "small")
	term.says("slipway resume small", 3, "follow", "small")
	term.write("cluster.yaml", file+"labels: {corrected: yes}\n")
	term.says("Taking over", 3, "apply", "--yes")
	term.expect(2, progress.Parked)

	term.says("Left half-done: host/n1/facts", 0, "abort", "small")
	term.expect(2, progress.Aborted)
	term.says("was aborted", 1, "follow", "small")
	term.says("no open operation", 2, "retry", "small")

	term.run(3, "apply", "--yes")
	term.says("add --confirm small", 2, "reset", "small")
	term.says("was reset", 0, "reset", "small", "--confirm", "small")
	term.says("[]", 0, "list", "-o", "json")
}

func TestTemporalsOwnControls(t *testing.T) {
	term := newTerminal(t)
	term.write("cluster.yaml", lockedHost(t))
	c, id := term.temporal(), workflows.ID("small")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	term.run(3, "apply", "--yes")
	must(c.SignalWorkflow(t.Context(), id, "", workflows.Resume, nil))
	term.says("The signal resume", 0, "status", "small")
	must(c.CancelWorkflow(t.Context(), id, ""))
	term.says("Left half-done", 1, "follow", "small", "--wait")

	term.run(3, "apply", "--yes")
	must(c.TerminateWorkflow(t.Context(), id, "", "by hand"))
	term.says("terminated", 1, "follow", "small")
	term.run(3, "apply", "--yes")
	term.expect(3, progress.Parked)
}
