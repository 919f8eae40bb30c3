package remote

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

type timing struct {
	connect   time.Duration // for the TCP connection
	handshake time.Duration // for the key exchange and the login
	keepAlive time.Duration
	silence   int // keep-alive periods without a byte from the host, after which it is taken for dead
	idle      time.Duration
}

var defaultTiming = timing{
	connect:   10 * time.Second,
	handshake: 30 * time.Second,
	keepAlive: 3 * time.Second,
	silence:   5,
	idle:      2 * time.Minute,
}

// maxSessions is half of OpenSSH's default limit for each connection, because sshd may still count a
// session that has ended when the next one is opened.
const maxSessions = 5

// conn is one SSH connection and the goroutine that watches it.
type conn struct {
	client   *ssh.Client
	sessions chan struct{}
	life     context.Context // its cause says why the connection ended
	end      context.CancelCauseFunc

	mu       sync.Mutex
	users    int
	lastUsed time.Time
	retired  bool
}

// newConn returns a connection that is already acquired once, and ends with pool at the latest.
func newConn(pool context.Context, client *ssh.Client, wire *heardConn, t timing) *conn {
	c := &conn{client: client, sessions: make(chan struct{}, maxSessions), users: 1}
	c.life, c.end = context.WithCancelCause(pool)
	context.AfterFunc(c.life, func() { _ = client.Close() })
	go func() { c.end(fmt.Errorf("the SSH connection was lost: %w", client.Wait())) }()
	go c.watch(wire, t)
	return c
}

// watch counts any byte as a sign of life: on a slow link, the answer to a keep-alive queues behind an upload.
func (c *conn) watch(wire *heardConn, t timing) {
	tick := time.NewTicker(t.keepAlive)
	defer tick.Stop()
	var asking atomic.Bool
	for quiet := 0; ; {
		select {
		case <-c.life.Done():
			return
		case <-tick.C:
		}
		if quiet++; wire.heard.Swap(false) {
			quiet = 0
		}
		if quiet >= t.silence {
			c.end(fmt.Errorf("the host has not answered for %s", time.Duration(quiet)*t.keepAlive))
			return
		}
		c.closeIfIdle(t.idle)
		if asking.CompareAndSwap(false, true) {
			go func() {
				defer asking.Store(false)
				_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil)
			}()
		}
	}
}

func (c *conn) acquire() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.retired || c.life.Err() != nil {
		return false
	}
	c.users++
	return true
}

// retire turns new users away, since a command that was given up on may keep its session for ever.
func (c *conn) retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.retired = true
}

func (c *conn) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users--
	c.lastUsed = time.Now()
}

func (c *conn) closeIfIdle(limit time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users == 0 && (c.retired || time.Since(c.lastUsed) > limit) {
		c.end(net.ErrClosed)
	}
}

// explain prefers the reason that the connection ended to the bare EOF that its users see.
func (c *conn) explain(err error) error {
	if cause := context.Cause(c.life); cause != nil {
		return cause
	}
	return err
}

// heardConn notes whether anything has arrived.
type heardConn struct {
	net.Conn
	heard atomic.Bool
}

func (c *heardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(true)
	}
	return n, err
}
