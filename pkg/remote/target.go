package remote

import (
	"net"
	"strconv"
)

// Target is all that it takes to log in to a host. It holds secrets, so it is only ever stored sealed.
type Target struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
	User    string `json:"user"`
	// HostKey is the only key to accept: "TYPE BASE64" as in known_hosts, or a "SHA256:..." fingerprint.
	// When it is empty, the first key seen is pinned.
	HostKey string `json:"hostKey,omitempty"`

	// Keys are tried first, then the agent's keys, then the password.
	Keys         []Key  `json:"keys,omitempty"`
	AgentSocket  string `json:"agentSocket,omitempty"`
	Password     string `json:"password,omitempty"`
	SudoPassword string `json:"sudoPassword,omitempty"`

	Bastion *Target `json:"bastion,omitempty"`
}

// Key is a private key as it stands in its file, with the passphrase that opens it.
type Key struct {
	PEM        string `json:"pem"`
	Passphrase string `json:"passphrase,omitempty"`
}

// String names the target without its secrets. It includes the route, because private addresses
// repeat behind different bastions.
func (t Target) String() string {
	if t.Bastion != nil {
		return t.hostPort() + " via " + t.Bastion.String()
	}
	return t.hostPort()
}

// GoString keeps secrets out of %#v.
func (t Target) GoString() string { return t.String() }

func (t Target) hostPort() string { return net.JoinHostPort(t.Address, strconv.Itoa(t.Port)) }
