package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func (h *Host) dial(ctx context.Context) (*conn, error) {
	trust, err := h.trust(ctx)
	if err != nil {
		return nil, err
	}
	// A fingerprint does not say which of the host's keys it belongs to, so each kind gets a turn.
	var mismatch error
	for _, algorithms := range trust.offers() {
		c, err := h.handshake(ctx, trust, algorithms)
		if _, noSuchKey := errors.AsType[*ssh.AlgorithmNegotiationError](err); noSuchKey {
			continue
		}
		if !errors.Is(err, errHostKey) {
			return c, err
		}
		if mismatch == nil {
			mismatch = err
		}
	}
	if mismatch == nil {
		mismatch = trust.refuse("no key of that kind, or no cipher in common")
	}
	return nil, mismatch
}

func (h *Host) handshake(ctx context.Context, trust *trust, algorithms []string) (*conn, error) {
	login, err := newLogin(ctx, h.target)
	if err != nil {
		return nil, err
	}
	defer login.close()

	stream, err := h.reach(ctx)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", h.target, err)
	}
	// Deadlines do not work on a stream through a bastion, but closing it does. The wait may be for the agent, too.
	ctx, cancel := context.WithTimeoutCause(ctx, h.pool.timing.handshake, errors.New("the SSH server or agent did not answer in time"))
	defer cancel()
	stop := context.AfterFunc(ctx, func() {
		login.close()
		_ = stream.Close()
	})

	wire := &heardConn{Conn: stream}
	transport, channels, requests, err := ssh.NewClientConn(wire, h.target.hostPort(), &ssh.ClientConfig{
		User:              h.target.User,
		Auth:              login.methods(),
		HostKeyAlgorithms: algorithms,
		HostKeyCallback:   func(_ string, _ net.Addr, key ssh.PublicKey) error { return trust.check(ctx, key) },
	})
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, h.handshakeError(err, login)
	}
	return newConn(h.pool.life, ssh.NewClient(transport, channels, requests), wire, h.pool.timing), nil
}

func (h *Host) reach(ctx context.Context) (net.Conn, error) {
	if h.target.Bastion == nil {
		dialer := net.Dialer{Timeout: h.pool.timing.connect}
		return dialer.DialContext(ctx, "tcp", h.target.hostPort())
	}
	bastion := h.pool.Host(*h.target.Bastion, h.pins)
	// Logging in to the bastion has its own time limits, and is not counted against the hop.
	c, err := bastion.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer c.release()
	ctx, cancel := context.WithTimeout(ctx, h.pool.timing.connect)
	defer cancel()
	stream, err := bastion.DialContext(ctx, "tcp", h.target.hostPort())
	if ForwardingRefused(err) {
		return nil, fault.New(fault.NeedsPerson, "the bastion does not forward connections: %w", err).
			Fix("Set AllowTcpForwarding in the bastion's sshd_config.")
	}
	return stream, err
}

// ForwardingRefused reports whether DialContext failed because the SSH server forbids forwarding.
func ForwardingRefused(err error) bool {
	refusal, ok := errors.AsType[*ssh.OpenChannelError](err)
	return ok && refusal.Reason == ssh.Prohibited
}

func (h *Host) handshakeError(err error, login *login) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	// x/crypto/ssh has no types for these. Trying again would only lock the account. Message 51 is a
	// refusal, which it does not expect from a server that offers keyboard-interactive and asks nothing.
	text := err.Error()
	if errors.Is(err, errPasswordRefused) || strings.Contains(text, "unable to authenticate") ||
		strings.Contains(text, "Too many authentication failures") || strings.Contains(text, "unexpected message type 51 ") {
		return fault.New(fault.NeedsPerson, "%s refused the login of user %q with %s", h.target, h.target.User, login).
			Fix("Correct the ssh block in the cluster file and apply it again, or authorize the login on the host and retry.")
	}
	return fmt.Errorf("log in to %s: %w", h.target, err)
}
