package remote

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// serveAgent returns the socket of an agent that lives as long as the test.
func serveAgent(t *testing.T, s *server, keys agent.Agent) string {
	listener := must(net.Listen("unix", s.path("agent")))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer client.Close()
				_ = agent.ServeAgent(keys, client)
			}()
		}
	}()
	return s.path("agent")
}

func keyring(t *testing.T, key keyPair) agent.Agent {
	keys := agent.NewKeyring()
	ok(t, keys.Add(agent.AddedKey{PrivateKey: key.private}))
	return keys
}

func TestLogin(t *testing.T) {
	s := newServer(t)
	right, wrong := Key{PEM: s.userKey.pem}, Key{PEM: newKey().pem}
	locked := string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(s.userKey.private, "", []byte("hush")))))
	socket := serveAgent(t, s, keyring(t, s.userKey))

	for name, test := range map[string]struct {
		login   Target
		refusal string
	}{
		"key":                     {login: Target{Keys: []Key{right}}},
		"second key":              {login: Target{Keys: []Key{wrong, right}}},
		"key with passphrase":     {login: Target{Keys: []Key{{PEM: locked, Passphrase: "hush"}}}},
		"agent":                   {login: Target{AgentSocket: socket}},
		"agent after a wrong key": {login: Target{Keys: []Key{wrong}, AgentSocket: socket}},
		"key and a dead agent":    {login: Target{Keys: []Key{right}, AgentSocket: s.path("gone")}},
		"password":                {login: Target{Keys: []Key{wrong}, Password: password}},

		"wrong key":        {Target{Keys: []Key{wrong}}, `refused the login of user "root" with the key SHA256:`},
		"too many keys":    {Target{Keys: slices.Repeat([]Key{wrong}, 10)}, "refused the login"},
		"wrong passphrase": {Target{Keys: []Key{{PEM: locked, Passphrase: "mistyped"}}}, "open the SSH key"},
		"no passphrase":    {Target{Keys: []Key{{PEM: locked}}}, "open the SSH key"},
		"dead agent":       {Target{AgentSocket: s.path("gone")}, "with no agent"},
		"wrong password":   {Target{Password: "mistyped"}, "with a password"},
	} {
		t.Run(name, func(t *testing.T) {
			target := test.login
			target.Address, target.Port, target.User = "127.0.0.1", s.port, "root"
			err := ping(t, newPool(t).Host(target, &memoryPins{}))
			if test.refusal == "" {
				ok(t, err)
				return
			}
			wantFault(t, err, fault.NeedsPerson, test.refusal)
			if text := err.Error(); strings.Contains(text, "mistyped") || strings.Contains(text, "PRIVATE KEY") {
				t.Errorf("the error holds a secret: %s", text)
			}
		})
	}
	if n := strings.Count(string(must(os.ReadFile(s.path("log")))), "Failed password"); n != 1 {
		t.Errorf("the wrong password was tried %d times, want once", n)
	}
}

// stuckAgent never signs, like one that waits for a touch or a confirmation.
type stuckAgent struct {
	agent.Agent
	until <-chan struct{}
}

func (a stuckAgent) Sign(ssh.PublicKey, []byte) (*ssh.Signature, error) {
	<-a.until
	return nil, io.EOF
}

func TestStuckAgentTimesOut(t *testing.T) {
	s, pool := newServer(t), newPool(t)
	pool.timing.handshake = time.Second
	target := s.target()
	target.Keys, target.AgentSocket = nil, serveAgent(t, s, stuckAgent{keyring(t, s.userKey), t.Context().Done()})
	err := await(t, start(func() error { return ping(t, pool.Host(target, &memoryPins{})) }))
	wantFault(t, err, fault.Transient, "in time")
}

func TestBastion(t *testing.T) {
	bastion, pool, pins := newServer(t), newPool(t), &memoryPins{}
	for _, inner := range []*server{newServer(t), newServer(t)} {
		target := inner.target()
		target.Bastion = new(bastion.target())
		ok(t, ping(t, pool.Host(target, pins)))
		route := fmt.Sprintf("127.0.0.1:%d via 127.0.0.1:%d", inner.port, bastion.port)
		if got := must(pins.Pinned(t.Context(), route)); got != inner.hostKeys["ed25519"].line() {
			t.Errorf("%s is pinned to %q", route, got)
		}
	}
	if n := bastion.connections(); n != 1 {
		t.Errorf("the bastion had %d connections, want 1", n)
	}
}

func TestBastionRefuses(t *testing.T) {
	target := newServer(t).target()
	target.Bastion = new(newServer(t, "AllowTcpForwarding no").target())
	wantFault(t, ping(t, newPool(t).Host(target, &memoryPins{})), fault.NeedsPerson, "does not forward")

	target.Bastion.User = "stranger"
	wantFault(t, ping(t, newPool(t).Host(target, &memoryPins{})), fault.NeedsPerson, `login of user "stranger"`)
}

func TestTargetPrintsNoSecrets(t *testing.T) {
	target := Target{Address: "::1", Port: 22, Password: "secret", Bastion: &Target{Address: "jump", Port: 2222, Password: "secret"}}
	for _, verb := range []string{"%v", "%+v", "%#v"} {
		if got, want := fmt.Sprintf(verb, target), "[::1]:22 via jump:2222"; got != want {
			t.Errorf("%s gives %q, want %q", verb, got, want)
		}
	}
}
