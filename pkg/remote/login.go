package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

var errPasswordRefused = errors.New("the password was refused")

// login holds the credentials for one handshake.
type login struct {
	signers  []ssh.Signer
	password string
	agent    net.Conn
	offered  []string // for the message if all are refused
}

func newLogin(ctx context.Context, t Target) (*login, error) {
	l := &login{password: t.Password}
	for _, key := range t.Keys {
		signer, err := key.signer()
		if err != nil {
			return nil, fault.New(fault.NeedsPerson, "open the SSH key for %s: %w", t, err)
		}
		l.signers = append(l.signers, signer)
		l.offered = append(l.offered, "the key "+ssh.FingerprintSHA256(signer.PublicKey()))
	}
	if t.AgentSocket != "" {
		if err := l.addAgent(ctx, t.AgentSocket); err != nil {
			l.offered = append(l.offered, fmt.Sprintf("no agent (%v)", err))
		}
	}
	if l.password != "" {
		l.offered = append(l.offered, "a password")
	}
	return l, nil
}

func (k Key) signer() (ssh.Signer, error) {
	if k.Passphrase == "" {
		return ssh.ParsePrivateKey([]byte(k.PEM))
	}
	return ssh.ParsePrivateKeyWithPassphrase([]byte(k.PEM), []byte(k.Passphrase))
}

func (l *login) addAgent(ctx context.Context, socket string) error {
	stream, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return err
	}
	l.agent = stream
	defer context.AfterFunc(ctx, l.close)()
	signers, err := agent.NewClient(stream).Signers()
	if err != nil {
		return err
	}
	l.signers = append(l.signers, signers...)
	l.offered = append(l.offered, fmt.Sprintf("the agent's %d keys", len(signers)))
	return nil
}

func (l *login) methods() []ssh.AuthMethod {
	// All keys go into one method, because the client never tries a second of the same name.
	methods := []ssh.AuthMethod{ssh.PublicKeys(l.signers...)}
	if l.password == "" {
		return methods
	}
	// Servers take a password by either method. It is sent once, so a wrong one counts once against the account.
	sent := false
	password := func() (string, error) {
		if sent {
			return "", errPasswordRefused
		}
		sent = true
		return l.password, nil
	}
	interactive := func(_, _ string, questions []string, _ []bool) (answers []string, err error) {
		answers = make([]string, len(questions))
		for i := range answers {
			if answers[i], err = password(); err != nil {
				return nil, err
			}
		}
		return answers, nil
	}
	return append(methods, ssh.PasswordCallback(password), ssh.KeyboardInteractive(interactive))
}

func (l *login) close() {
	if l.agent != nil {
		_ = l.agent.Close()
	}
}

func (l *login) String() string { return strings.Join(l.offered, " and ") }
