package forward

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"math"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"tappet/internal/spec"

	"tappet/invoker/internal/http1"
)

// Target is an HTTP server that runs a function, with the connections kept to it. It is safe for concurrent use.
type Target struct {
	// Dial opens a new connection.
	Dial func(context.Context) (net.Conn, error)
	// Host replaces the caller's Host header, if it is set.
	Host string
	// BasePath goes before the call's path, and has no slash at its end.
	BasePath string
	// ProxyAuthorization is for a Dial that leads to a proxy. BasePath then starts with the server's URL.
	ProxyAuthorization string
	// MaxIdle replaces spec.DefaultKeepAlive.
	MaxIdle time.Duration

	mu sync.Mutex
	// idle is oldest first. While it holds any, a sweep is due.
	idle     []*Conn
	sweeping bool
}

// Conn is a connection on which no call is under way.
type Conn struct {
	net.Conn
	target *Target
	// readLimit bounds what reader may take from the connection, so that a reply's head cannot grow without end.
	readLimit io.LimitedReader
	reader    *bufio.Reader
	writer    *bufio.Writer
	idleSince time.Time
}

// Connect returns a kept connection or a new one. If it fails, nothing has been sent.
func (t *Target) Connect(ctx context.Context) (*Conn, error) {
	for conn := t.takeIdle(); conn != nil; conn = t.takeIdle() {
		if time.Since(conn.idleSince) < t.maxIdle() && conn.quiet() {
			return conn, nil
		}
		_ = conn.Close()
	}
	raw, err := t.Dial(ctx)
	if err != nil {
		return nil, err
	}
	raw = http1.Direct(raw)
	conn := &Conn{
		Conn: raw, target: t, readLimit: io.LimitedReader{R: raw, N: math.MaxInt64}, writer: bufio.NewWriter(raw),
	}
	conn.reader = bufio.NewReader(&conn.readLimit)
	return conn, nil
}

func (t *Target) maxIdle() time.Duration { return cmp.Or(t.MaxIdle, spec.DefaultKeepAlive) }

func (t *Target) takeIdle() *Conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.idle) == 0 {
		return nil
	}
	conn := t.idle[len(t.idle)-1]
	t.idle = slices.Delete(t.idle, len(t.idle)-1, len(t.idle))
	return conn
}

func (t *Target) keep(conn *Conn) {
	conn.idleSince = time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = append(t.idle, conn)
	if !t.sweeping {
		t.sweeping = true
		time.AfterFunc(t.maxIdle(), t.sweep)
	}
}

func (t *Target) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.idle = slices.DeleteFunc(t.idle, func(conn *Conn) bool {
		expired := time.Since(conn.idleSince) >= t.maxIdle()
		if expired {
			// Closing a TLS connection writes to it, and may block.
			go conn.Close()
		}
		return expired
	})
	t.sweeping = len(t.idle) > 0
	if t.sweeping {
		time.AfterFunc(t.maxIdle(), t.sweep)
	}
}

// quiet reports whether the function has neither closed the connection nor written to it unasked.
func (c *Conn) quiet() bool {
	inner := c.Conn
	if secured, ok := inner.(*tls.Conn); ok {
		inner = secured.NetConn()
	}
	socket, ok := inner.(syscall.Conn)
	if !ok {
		return true
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	quiet := false
	return raw.Control(func(fd uintptr) { quiet = http1.Quiet(fd) }) == nil && quiet
}
