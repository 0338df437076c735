package server

import (
	"io"
	"net"
	"sync/atomic"
	"time"

	"tappet/internal/protocol/wire"
)

const refusal = "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n" +
	wire.RefusedHeader + ": " + string(wire.Draining) + "\r\n\r\n"

// linger is how long a refused connection is read from. Closing it with bytes unread would reset it, and could lose the refusal.
const linger = time.Second

// The states of a conn. Whoever takes it out of idle decides whether a request on its way is served or refused.
const (
	idle int32 = iota
	serving
	refused
)

// conn is a connection from a proxy.
type conn struct {
	net.Conn
	server *Server
	state  atomic.Int32
}

// claim reports whether the connection may serve a request. It may not once it has been refused.
func (c *conn) claim() bool {
	return c.state.CompareAndSwap(idle, serving) || c.state.Load() == serving
}

func (c *conn) release() { c.state.CompareAndSwap(serving, idle) }

// Write claims the connection too, since net/http answers a malformed request without calling the handler.
func (c *conn) Write(p []byte) (int, error) {
	if !c.claim() {
		return 0, net.ErrClosed
	}
	return c.Conn.Write(p)
}

// Close does not wait for a refusal to be read: net/http closes idle connections one by one, under a lock.
func (c *conn) Close() error {
	if c.state.CompareAndSwap(idle, refused) {
		c.server.refusing.Go(c.refuse)
	} else if c.state.Load() != refused {
		return c.Conn.Close()
	}
	return nil
}

func (c *conn) refuse() {
	defer c.Conn.Close()
	// A timer, not a deadline: net/http's own goroutine may still set deadlines.
	defer time.AfterFunc(linger, func() { _ = c.Conn.Close() }).Stop()
	_ = c.SetDeadline(time.Time{})
	if _, err := io.WriteString(c.Conn, refusal); err == nil {
		_, _ = io.Copy(io.Discard, c.Conn)
	}
}
