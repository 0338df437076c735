package forward

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"math"
	"net"
	"net/http"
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
	// DialHTTP2 replaces Dial for HTTP/2, if it is set.
	DialHTTP2 func(context.Context) (net.Conn, error)
	// Host replaces the caller's Host header, if it is set.
	Host string
	// BasePath goes before the call's path, and has no slash at its end.
	BasePath string
	// ProxiedURL and ProxyAuthorization are for a Dial that leads to a proxy. The first goes before BasePath.
	ProxiedURL, ProxyAuthorization string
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
	// header is reused for each reply, so an exchange must be done with it before the connection is kept.
	header    http.Header
	idleSince time.Time
	// client is set for HTTP/2, and then owns the connection. It too carries one call at a time.
	client *http.ClientConn
}

// buffered is how much has arrived that the call has not read. In HTTP/2 that is not known.
func (c *Conn) buffered() int {
	if c.client != nil {
		return 0
	}
	return c.reader.Buffered()
}

// Close ends the connection.
func (c *Conn) Close() error {
	if c.client != nil {
		return c.client.Close()
	}
	return c.Conn.Close()
}

// Connect returns a kept connection or a new one. If it fails, nothing has been sent.
func (t *Target) Connect(ctx context.Context, http2 bool) (*Conn, error) {
	for conn := t.takeIdle(); conn != nil; conn = t.takeIdle() {
		if time.Since(conn.idleSince) < t.maxIdle() && http2 == (conn.client != nil) && conn.quiet() {
			return conn, nil
		}
		_ = conn.Close()
	}
	if http2 {
		return t.connectHTTP2(ctx)
	}
	raw, err := t.Dial(ctx)
	if err != nil {
		return nil, err
	}
	raw = http1.Direct(raw)
	conn := &Conn{
		Conn: raw, target: t, readLimit: io.LimitedReader{R: raw, N: math.MaxInt64}, writer: bufio.NewWriter(raw),
	}
	conn.header = http.Header{}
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
	if c.client != nil {
		return c.client.Err() == nil && c.client.Available() > 0
	}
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
