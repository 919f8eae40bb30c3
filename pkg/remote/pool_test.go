package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/slipway-k8s/slipway/pkg/fault"
)

func TestOneConnectionCarriesMoreCommandsThanSSHDAllowsAtOnce(t *testing.T) {
	s, pool := newServer(t), newPool(t)
	var results []<-chan error
	for range 100 {
		results = append(results, start(func() error { return ping(t, pool.Host(s.target(), &memoryPins{})) }))
	}
	for _, result := range results {
		ok(t, await(t, result))
	}
	if n := s.connections(); n != 1 {
		t.Errorf("made %d connections, want 1", n)
	}
}

func TestConnectionVouchesForNoOtherLoginOrScope(t *testing.T) {
	s, pool := newServer(t), newPool(t)
	target := s.target()
	ok(t, ping(t, pool.Host(target, &memoryPins{})))

	other := &memoryPins{scope: "other"}
	must(other.Pin(t.Context(), target.String(), newKey().line()))
	wantFault(t, ping(t, pool.Host(target, other)), fault.NeedsPerson, "host key")

	target.Keys = []Key{{PEM: newKey().pem}}
	wantFault(t, ping(t, pool.Host(target, &memoryPins{})), fault.NeedsPerson, "refused the login")
}

func TestLostConnectionIsMadeAgain(t *testing.T) {
	s := newServer(t)
	h := s.host(t)
	result := hang(t.Context(), t, h)
	s.cut()
	wantFault(t, await(t, result), fault.Transient, "run a command")
	eventually(t, "a command runs again", func() bool { return ping(t, h) == nil })
}

func TestSilentConnectionIsNoticed(t *testing.T) {
	for _, route := range []string{"direct", "bastion"} {
		t.Run(route, func(t *testing.T) {
			s, pool := newServer(t), newPool(t)
			pool.timing.keepAlive, pool.timing.silence = 50*time.Millisecond, 40
			target := s.target()
			if route == "bastion" {
				target.Bastion = new(newServer(t).target())
			}
			h := pool.Host(target, &memoryPins{})
			result := hang(t.Context(), t, h)
			thaw := s.freeze(t)
			wantFault(t, await(t, result), fault.Transient, "has not answered")
			thaw()
			ok(t, ping(t, h))
		})
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	s := newServer(t)
	h := s.host(t)
	h.pool.timing.handshake = 50 * time.Millisecond
	s.freeze(t)
	wantFault(t, ping(t, h), fault.Transient, "did not answer in time")
}

func TestCancelDoesNotWaitForASilentHost(t *testing.T) {
	s := newServer(t)
	h := s.host(t)
	h.pool.timing.keepAlive = time.Hour
	ctx, cancel := context.WithCancel(t.Context())
	result := hang(ctx, t, h)
	s.freeze(t)
	cancel()
	if err := await(t, result); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}

func TestOnlyAnIdleConnectionIsClosed(t *testing.T) {
	h := newServer(t).host(t)
	h.pool.timing = timing{connect: patience, handshake: patience, keepAlive: 5 * time.Millisecond, silence: 1 << 20}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	tunnel := must(h.DialContext(t.Context(), "tcp", listener.Addr().String()))
	far := must(listener.Accept())
	defer far.Close()

	c := must(h.connect(t.Context()))
	c.release()
	c.closeIfIdle(0)
	must(io.WriteString(far, "alive"))
	if got, err := io.ReadAll(io.LimitReader(tunnel, 5)); string(got) != "alive" {
		t.Fatalf("the tunnel carried %q (%v)", got, err)
	}

	ok(t, tunnel.Close())
	eventually(t, "the connection is closed", func() bool { return c.life.Err() != nil })
}

func TestCloseEndsCommands(t *testing.T) {
	h := newServer(t).host(t)
	result := hang(t.Context(), t, h)
	h.pool.Close()
	wantFault(t, await(t, result), fault.Transient, "closed")
	wantFault(t, ping(t, h), fault.Transient, "pool is closed")
}

func TestCloseEndsLogins(t *testing.T) {
	s := newServer(t)
	h := s.host(t)
	h.pool.timing.handshake = time.Hour
	s.freeze(t)
	result := start(func() error { return ping(t, h) })
	eventually(t, "the login has begun", func() bool { return s.connections() == 1 })
	h.pool.Close()
	wantFault(t, await(t, result), fault.Transient, "pool is closed")
}
