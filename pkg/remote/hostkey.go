package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

// Pins remembers the first key that each endpoint showed.
type Pins interface {
	// Scope names this set of pins. A connection is not shared between scopes.
	Scope() string
	// Pinned returns the endpoint's key, or "" if it has none.
	Pinned(ctx context.Context, endpoint string) (string, error)
	// Pin records key unless the endpoint has one, and returns the key that stands.
	Pin(ctx context.Context, endpoint, key string) (string, error)
}

var errHostKey = errors.New("the host key is not the expected one")

// keyKinds lists host key algorithms by the kind of key, in OpenSSH's order of preference.
var keyKinds = [][]string{
	{ssh.KeyAlgoED25519},
	{ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521},
	{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256},
}

// trust decides on the key of one host.
type trust struct {
	host        *Host
	fingerprint string // empty on first use
	keyType     string // empty if only the fingerprint is known
}

func (h *Host) trust(ctx context.Context) (*trust, error) {
	t := &trust{host: h}
	known := h.target.HostKey
	if known == "" {
		var err error
		if known, err = h.pins.Pinned(ctx, h.target.String()); err != nil {
			return nil, err
		}
	}
	return t, t.expect(known)
}

func (t *trust) expect(known string) error {
	if known == "" || strings.HasPrefix(known, "SHA256:") {
		t.fingerprint = known
		return nil
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(known))
	if err != nil {
		return fault.New(fault.NeedsPerson, "read the host key of %s: %w", t.host.target, err)
	}
	t.fingerprint, t.keyType = ssh.FingerprintSHA256(key), key.Type()
	return nil
}

// offers returns the algorithms to ask for, one list for each handshake to try.
func (t *trust) offers() [][]string {
	switch {
	case t.fingerprint == "":
		return [][]string{slices.Concat(keyKinds...)}
	case t.keyType == "":
		return keyKinds
	case t.keyType == ssh.KeyAlgoRSA:
		return [][]string{{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}}
	default:
		return [][]string{{t.keyType}}
	}
}

func (t *trust) check(ctx context.Context, key ssh.PublicKey) error {
	if t.fingerprint == "" {
		shown := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
		pinned, err := t.host.pins.Pin(ctx, t.host.target.String(), shown)
		if err != nil {
			return fmt.Errorf("pin the host key: %w", err)
		}
		if err := t.expect(pinned); err != nil {
			return err
		}
	}
	if shown := ssh.FingerprintSHA256(key); shown != t.fingerprint {
		return t.refuse(shown)
	}
	return nil
}

func (t *trust) refuse(shown string) error {
	if t.fingerprint == "" {
		return fault.New(fault.NeedsPerson, "%s has no SSH algorithms in common with Slipway", t.host.target).
			Fix("Give its SSH server an Ed25519 host key and OpenSSH's default ciphers.")
	}
	return fault.New(fault.NeedsPerson, "%s: %w: expected %s, but it has %s", t.host.target, errHostKey, t.fingerprint, shown).
		Fix("Another machine may be answering. If this one was reinstalled, check its key on its console, " +
			"set hostKey for it in the cluster file and apply again.")
}
