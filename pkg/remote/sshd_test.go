package remote

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
)

const (
	sshdPath = "/usr/sbin/sshd"

	password     = "open sesame"
	passwordHash = "$6$slipway$7F4lbRuB3zXfur0F4/hvz4fw42eL8HAkR/kizB58WSCmPJFpHgJdv7VHtZBPdPVI0iRL2ZYRisGa5DFQpCLVm."

	// isolate gives sshd its own users and /run, in a mount namespace that ends with it.
	isolate = `mount --bind passwd /etc/passwd && mount --bind shadow /etc/shadow &&
		mount -t tmpfs -o mode=755 tmpfs /run && mkdir -m 755 /run/sshd && exec "$0" -i -f "$PWD/config" -E "$PWD/log"`
)

// keyPair is a key in each form that the tests need.
type keyPair struct {
	private crypto.Signer
	public  ssh.PublicKey
	pem     string
}

func newKeyPair(private crypto.Signer) keyPair {
	block := must(ssh.MarshalPrivateKey(private, ""))
	return keyPair{private, must(ssh.NewPublicKey(private.Public())), string(pem.EncodeToMemory(block))}
}

func newKey() keyPair {
	_, private, _ := ed25519.GenerateKey(nil)
	return newKeyPair(private)
}

func (k keyPair) line() string { return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.public))) }

var rsaKey = sync.OnceValue(func() keyPair { return newKeyPair(must(rsa.GenerateKey(rand.Reader, 2048))) })

// server is OpenSSH's sshd on a loopback port. The test accepts each connection and relays it to an
// "sshd -i", so it can count, cut and freeze them. The users are root and admin.
type server struct {
	dir      string
	port     int
	userKey  keyPair
	hostKeys map[string]keyPair
	frozen   sync.RWMutex // held for writing while no byte may pass

	mu      sync.Mutex
	clients []net.Conn
}

// newServer starts a server. The given lines of sshd_config override the defaults.
func newServer(t *testing.T, config ...string) *server {
	t.Helper()
	if err := canRunSSHD(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	// Not t.TempDir, which is closed to admin.
	s := &server{dir: must(os.MkdirTemp("/tmp", "slipway-sshd-")), userKey: newKey()}
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	ok(t, os.Chmod(s.dir, 0o755))

	s.hostKeys = map[string]keyPair{
		"ed25519": newKey(),
		"ecdsa":   newKeyPair(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))),
		"rsa":     rsaKey(),
	}
	for kind, key := range s.hostKeys {
		write(t, s.path(kind), key.pem, 0o600)
		config = append(config, "HostKey "+s.path(kind))
	}
	config = append(config, "AuthorizedKeysFile "+s.path("authorized_keys"), "StrictModes no", "PermitRootLogin yes", "UsePAM no")
	write(t, s.path("config"), strings.Join(config, "\n")+"\n", 0o600)
	write(t, s.path("authorized_keys"), s.userKey.line()+"\n", 0o644)
	write(t, s.path("passwd"), fmt.Sprintf("root:x:0:0::%s:/bin/bash\nadmin:x:4242:4242::%[1]s:/bin/sh\nsshd:x:4243:4243::/:/bin/false\n", s.dir), 0o644)
	write(t, s.path("shadow"), fmt.Sprintf("root:%s:::::::\nadmin:%[1]s:::::::\n", passwordHash), 0o600)

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s.port = listener.Addr().(*net.TCPAddr).Port
	var accepting, serving sync.WaitGroup
	accepting.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			s.mu.Lock()
			s.clients = append(s.clients, client)
			s.mu.Unlock()
			serving.Go(func() { s.serve(t, client) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		accepting.Wait()
		s.cut()
		serving.Wait()
		if t.Failed() {
			log, _ := os.ReadFile(s.path("log"))
			t.Logf("sshd's log:\n%s", log)
		}
	})
	return s
}

var canRunSSHD = sync.OnceValue(func() error {
	if _, err := os.Stat(sshdPath); err != nil {
		return fmt.Errorf("this test needs sshd, which `make sshd` installs: %w", err)
	}
	if err := exec.Command("unshare", "--mount", "true").Run(); err != nil {
		return fmt.Errorf("this test needs root on Linux, to give sshd a mount namespace: %w", err)
	}
	return nil
})

func (s *server) serve(t *testing.T, client net.Conn) {
	defer client.Close()
	sshd := exec.Command("unshare", "--mount", "sh", "-c", isolate, sshdPath)
	sshd.Dir, sshd.Stderr = s.dir, os.Stderr
	in, out := must(sshd.StdinPipe()), must(sshd.StdoutPipe())
	if err := sshd.Start(); err != nil {
		t.Error(err)
		return
	}
	var relays sync.WaitGroup
	relays.Go(func() { s.relay(in, client) })
	relays.Go(func() { s.relay(client, out) })
	relays.Wait()
	_ = sshd.Wait() // It fails whenever a client hangs up.
}

func (s *server) relay(to io.WriteCloser, from io.ReadCloser) {
	defer to.Close()
	defer from.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		s.frozen.RLock()
		_, err = to.Write(buffer[:n])
		s.frozen.RUnlock()
		if err != nil {
			return
		}
	}
}

// freeze stops all traffic and closes nothing, as when a host loses power.
func (s *server) freeze(t *testing.T) (thaw func()) {
	s.frozen.Lock()
	thaw = sync.OnceFunc(s.frozen.Unlock)
	t.Cleanup(thaw)
	return thaw
}

// cut closes every connection.
func (s *server) cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, client := range s.clients {
		_ = client.Close()
	}
}

// connections counts those that were ever accepted.
func (s *server) connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.clients)
}

func (s *server) path(name string) string { return filepath.Join(s.dir, name) }

// target logs in as root with the authorized key.
func (s *server) target() Target {
	return Target{Address: "127.0.0.1", Port: s.port, User: "root", Keys: []Key{{PEM: s.userKey.pem}}}
}

// host returns target's host, in a pool of its own.
func (s *server) host(t *testing.T) *Host { return newPool(t).Host(s.target(), &memoryPins{}) }
