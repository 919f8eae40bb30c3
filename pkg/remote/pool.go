// Package remote runs commands as root on hosts over SSH.
//
// A Host reads. A Writer changes: each of its commands carries a Fence that the host checks under
// its lock, its uploads are atomic, and its jobs outlive the connection that started them.
package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net"
	"sync"
)

// StateDir is where a host keeps its owner, its jobs and the files that uploads replaced.
const StateDir = "/var/lib/slipway-node"

var errPoolClosed = errors.New("the SSH pool is closed")

// Pool keeps one connection to each host, and closes those that are idle or have gone silent.
type Pool struct {
	stateDir string
	timing   timing
	life     context.Context
	end      context.CancelCauseFunc

	mu    sync.Mutex
	slots map[[sha256.Size]byte]*slot
}

// slot holds a host's connection. Its turn is a lock that a waiter can give up on.
type slot struct {
	turn chan struct{}
	conn *conn
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	p := &Pool{stateDir: StateDir, timing: defaultTiming, slots: map[[sha256.Size]byte]*slot{}}
	p.life, p.end = context.WithCancelCause(context.Background())
	return p
}

// Close ends every connection, and every login that is under way.
func (p *Pool) Close() { p.end(errPoolClosed) }

// Host is a handle on one machine. It connects when it is used, and again after a connection is lost.
type Host struct {
	pool   *Pool
	target Target
	pins   Pins
}

// Host returns a handle on target, whose key is checked against pins.
func (p *Pool) Host(target Target, pins Pins) *Host {
	return &Host{pool: p, target: target, pins: pins}
}

// DialContext opens a connection from the host to address.
func (h *Host) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := c.client.DialContext(ctx, network, address)
	if err != nil {
		c.release()
		return nil, c.explain(err)
	}
	return &tunnel{Conn: stream, release: sync.OnceFunc(c.release)}, nil
}

// connect returns the host's connection, which the caller must release.
func (h *Host) connect(ctx context.Context) (*conn, error) {
	s, err := h.slot()
	if err != nil {
		return nil, err
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if h.pool.life.Err() != nil {
		return nil, errPoolClosed
	}
	if s.conn != nil && s.conn.acquire() {
		return s.conn, nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(h.pool.life, func() { cancel(errPoolClosed) })()
	if s.conn, err = h.dial(ctx); err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx) // Whatever else failed, failed because of that.
	}
	return s.conn, err
}

// slot is keyed by the whole login, so that a connection made with old credentials never vouches for new ones.
func (h *Host) slot() (*slot, error) {
	login, err := json.Marshal(h.target)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(append(login, h.pins.Scope()...))

	h.pool.mu.Lock()
	defer h.pool.mu.Unlock()
	if h.pool.slots[key] == nil {
		h.pool.slots[key] = &slot{turn: make(chan struct{}, 1)}
	}
	return h.pool.slots[key], nil
}

// tunnel keeps the connection that carries it from being closed as idle.
type tunnel struct {
	net.Conn
	release func()
}

func (t *tunnel) Close() error {
	defer t.release()
	return t.Conn.Close()
}
