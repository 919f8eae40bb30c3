package spec

import (
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/pkg/remote"
)

var testKeys = sync.OnceValues(func() (plain, locked string) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	plainBlock, _ := ssh.MarshalPrivateKey(key, "")
	lockedBlock, _ := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("hunter2"))
	return string(pem.EncodeToMemory(plainBlock)), string(pem.EncodeToMemory(lockedBlock))
})

// submitter moves the test to a home of its own, with keys and secrets but no agent and no ~/.ssh.
func submitter(t *testing.T) (dir string) {
	dir = t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv("SECRET", "hunter2")
	plain, locked := testKeys()
	for name, text := range map[string]string{
		"plain": plain, "locked": locked, "windows": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"cut": plain[:100], "key.pub": hostKey + "\n", "key.ppk": puttyMagic + "3: ssh-ed25519\n",
		"secret": "\ufeffhunter2\r\n", "spaces": " other \n", "lines": "hunter2\n\n", "empty": "\n",
	} {
		write(t, name, text)
	}
	return dir
}

func twoHosts(t *testing.T, login string) *Cluster {
	t.Helper()
	c, err := Parse("f", []byte("ssh: "+login+"\nname: a\nkubernetes: {version: 1.34.3}\nhosts: [{address: a, role: master}, {address: b}]\n"))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSubmit(t *testing.T) {
	plain, locked := testKeys()
	keys := []remote.Key{{PEM: plain}}
	const agent = "/nonexistent/agent.sock"
	tests := []struct {
		name, login, agent string
		want               remote.Target
	}{
		{"key", "{keyFile: plain}", agent, remote.Target{Keys: keys}},
		{"key from Windows", "{keyFile: windows}", "", remote.Target{Keys: keys}},
		{"needless passphrase", "{keyFile: plain, passphrase: {env: SECRET}}", "", remote.Target{Keys: keys}},
		{"passphrase", "{keyFile: locked, passphrase: {file: secret}}", "", remote.Target{Keys: []remote.Key{{PEM: locked, Passphrase: "hunter2"}}}},
		{"locked key in the agent", "{keyFile: locked}", agent, remote.Target{AgentSocket: agent}},
		{"agent", "{agent: true}", agent, remote.Target{AgentSocket: agent}},
		{"nothing given", "{}", agent, remote.Target{Keys: keys, AgentSocket: agent}},
		{"no agent wanted", "{agent: false}", agent, remote.Target{Keys: keys}},
		{"password", "{password: {env: SECRET}}", agent, remote.Target{Password: "hunter2", SudoPassword: "hunter2"}},
		{"sudo", "{password: {file: secret}, sudoPassword: {file: spaces}}", "", remote.Target{Password: "hunter2", SudoPassword: " other "}},
		{"bastion inherits", "{keyFile: plain, bastion: {address: j}}", "", remote.Target{
			Keys: keys, Bastion: &remote.Target{Address: "j", Port: 22, User: "root", Keys: keys},
		}},
		{"bastion's own", "{keyFile: plain, bastion: {address: j, port: 2, user: u, password: {env: SECRET}}}", "", remote.Target{
			Keys: keys, Bastion: &remote.Target{Address: "j", Port: 2, User: "u", Password: "hunter2"},
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			submitter(t)
			t.Setenv("SSH_AUTH_SOCK", tt.agent)
			write(t, ".ssh/id_ed25519", locked)
			write(t, ".ssh/id_rsa", plain)
			s, err := twoHosts(t, tt.login).Submit()
			if err != nil {
				t.Fatal(err)
			}
			tt.want.Address, tt.want.Port, tt.want.User = "b", 22, "root"
			equal(t, s.Targets["b"], tt.want)

			var back *Submission
			if err := json.Unmarshal([]byte(toJSON(t, s)), &back); err != nil {
				t.Fatal(err)
			}
			equal(t, back, s)
		})
	}
}

func TestSubmitFaults(t *testing.T) {
	dir := submitter(t)
	for login, want := range map[string]string{
		"{}": `f:1:1: ssh.keyFile: there is no way to log in: no agent, and no key in ~/.ssh that opens without a passphrase; ` +
			`give keyFile or password, or start ssh-agent`,
		"{agent: true}":             `f:1:14: ssh.agent: $SSH_AUTH_SOCK is not set; start ssh-agent and add a key with ssh-add`,
		"{keyFile: gone}":           `f:1:16: ssh.keyFile: "gone" does not exist; check the path`,
		"{keyFile: secret}":         `f:1:16: ssh.keyFile: "secret" is not a private key in OpenSSH or PEM form; check the path`,
		"{keyFile: key.pub}":        `f:1:16: ssh.keyFile: "key.pub" is a public key; name the private one, usually the same path without ".pub"`,
		"{keyFile: key.ppk}":        "f:1:16: ssh.keyFile: \"key.ppk\" is a PuTTY key; convert it with `puttygen KEY.ppk -O private-openssh -o KEY`",
		"{keyFile: cut}":            `f:1:16: ssh.keyFile: "cut" is damaged, or a kind of key that only an agent can use; check it with ssh-keygen -y, or use "agent: true"`,
		"{keyFile: locked}":         `f:1:16: ssh.keyFile: "locked" is encrypted; give its passphrase as {file: PATH} or {env: VARIABLE}, or add it to ssh-agent`,
		"{password: {file: lines}}": `f:1:7: ssh.password: "lines" holds a line break or a NUL; put the secret alone on one line`,
		"{password: {file: empty}}": `f:1:7: ssh.password: "empty" is empty; put the secret in it`,

		"{keyFile: locked, passphrase: {file: spaces}}":       `f:1:24: ssh.passphrase: the passphrase in "spaces" does not open "locked"; correct it`,
		"{keyFile: locked, passphrase: {env: NEVER_SET}}":     `f:1:24: ssh.passphrase: $NEVER_SET is not set; export it`,
		"{keyFile: plain, bastion: {address: j, keyFile: x}}": `f:1:54: ssh.bastion.keyFile: "x" does not exist; check the path`,
	} {
		c := twoHosts(t, login)
		for range 2 { // a second call starts afresh
			_, err := c.Submit()
			equal(t, strings.ReplaceAll(faultText(t, err), dir+"/", ""), want)
		}
	}
}

func TestSubmitBlamesTheHostsOwnSetting(t *testing.T) {
	dir := submitter(t)
	c, err := Parse("f", []byte("name: a\nkubernetes: {version: 1.34.3}\nssh: {keyFile: plain}\nhosts:\n- {address: a, ssh: {keyFile: x}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	const want = `hosts[0].ssh.keyFile: "x" does not exist; check the path`
	_, err = c.Submit()
	equal(t, strings.ReplaceAll(faultText(t, err), dir+"/", ""), "f:5:31: "+want)

	c.origin = nil // as when it comes from the store
	_, err = c.Submit()
	equal(t, strings.ReplaceAll(faultText(t, err), dir+"/", ""), want)
}

func TestSecretsAreReadOnce(t *testing.T) {
	submitter(t)
	k, secret := newKeyring(""), &Secret{File: "secret"}
	at := &place{report: &report{}}
	k.secret(secret, at)
	if err := os.Remove(secret.File); err != nil {
		t.Fatal(err)
	}
	equal(t, k.secret(secret, at), "hunter2")
}
