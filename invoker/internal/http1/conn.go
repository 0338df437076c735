package http1

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// conn is one connection. Its requests share one context, since a caller can hang up only by closing it.
type conn struct {
	net.Conn
	server    *Server
	readLimit io.LimitedReader
	reader    *bufio.Reader
	writer    *bufio.Writer
	hangUp    context.CancelFunc
	watch     watch

	// mu guards these, and the read deadline while the connection is idle.
	mu            sync.Mutex
	idle, closing bool
	// leave is set once the connection has gone over to HTTP/2.
	leave func()

	// plain is reused for each plain request, and body and reply for every request.
	plain *http.Request
	body  requestBody
	reply reply
}

func newConn(server *Server, accepted net.Conn) *conn {
	ctx, hangUp := context.WithCancel(context.Background())
	c := &conn{
		Conn:      accepted,
		server:    server,
		readLimit: io.LimitedReader{R: accepted},
		writer:    bufio.NewWriter(accepted),
		hangUp:    hangUp,
	}
	c.reader = bufio.NewReader(&c.readLimit)
	c.watch.conn = c
	c.plain = (&http.Request{Header: http.Header{}}).WithContext(ctx)
	c.reply.header = http.Header{}
	return c
}

func (c *conn) serve() {
	defer c.Close()
	defer c.hangUp()
	defer c.watch.stop()
	defer func() {
		if failure := recover(); failure != nil && failure != any(http.ErrAbortHandler) {
			c.server.Log.Error("a request's handler panicked", "panic", failure, "stack", string(debug.Stack()))
		}
	}()
	for timeout := c.server.Limits.Head; ; timeout = c.server.Limits.Idle {
		c.readLimit.N = c.server.Limits.HeadBytes
		if !c.awaitRequest(timeout) {
			return
		}
		if c.body.conn == nil && c.serveHTTP2() {
			return
		}
		request, err := c.readRequest()
		if err != nil {
			c.reject(err)
			return
		}
		c.readLimit.N = math.MaxInt64
		if !c.handle(request) {
			return
		}
	}
}

// serveHTTP2 reports false if the connection does not begin with that protocol's preface.
func (c *conn) serveHTTP2() bool {
	// Any request of HTTP/1.1 is longer than this.
	const preface = "PRI * HTTP/2.0"
	if first, _ := c.reader.Peek(len(preface)); c.server.HTTP2 == nil || string(first) != preface {
		return false
	}
	leaving, leave := context.WithCancel(c.plain.Context())
	defer leave()
	c.mu.Lock()
	c.leave = leave
	c.mu.Unlock()
	c.readLimit.N = math.MaxInt64
	c.server.HTTP2(c.Conn, c.reader, leaving.Done())
	return true
}

func (c *conn) awaitRequest(timeout time.Duration) bool {
	_ = c.SetReadDeadline(time.Now().Add(timeout))
	c.setIdle(true)
	_, err := c.reader.Peek(1)
	if closing := c.setIdle(false); closing || errors.Is(err, os.ErrDeadlineExceeded) {
		c.answerAndLinger(http.StatusServiceUnavailable, c.server.IdleCloseHeader)
		return false
	}
	return err == nil
}

func (c *conn) setIdle(idle bool) (closing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = idle
	return c.closing
}

// closeIfIdle has an idle connection send the server's IdleCloseHeader and close.
func (c *conn) closeIfIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.leave != nil {
		c.leave()
	} else if c.idle {
		c.closing = true
		_ = c.SetReadDeadline(longAgo)
	}
}

func (c *conn) readRequest() (*http.Request, error) {
	if readPlainRequest(c.reader, c.plain) {
		return c.plain, nil
	}
	_ = c.SetReadDeadline(time.Now().Add(c.server.Limits.Head))
	request, err := http.ReadRequest(c.reader)
	if err != nil {
		return nil, err
	}
	for name := range request.Header {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("a header's name is not valid")
		}
	}
	if !request.ProtoAtLeast(1, 1) {
		return nil, errors.New("only HTTP/1.1 is spoken here")
	}
	if request.Trailer == nil && request.ContentLength < 0 {
		// Trailers are merged into the map of the request that was read, which the copy must share.
		request.Trailer = http.Header{}
	}
	return request.WithContext(c.plain.Context()), nil
}

func (c *conn) reject(err error) {
	if c.readLimit.N <= 0 {
		c.answerAndLinger(http.StatusRequestHeaderFieldsTooLarge, nil)
	} else if !errors.As(err, new(*net.OpError)) && !errors.Is(err, io.ErrUnexpectedEOF) {
		c.answerAndLinger(http.StatusBadRequest, nil)
	}
}

// linger reads on for a while. Closing with bytes unread would reset the connection, and could lose the answer.
func (c *conn) linger(limit time.Duration) {
	_ = c.SetReadDeadline(time.Now().Add(limit))
	_, _ = io.Copy(io.Discard, c.Conn)
}

func (c *conn) answerAndLinger(status int, header http.Header) {
	_ = c.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = fmt.Fprintf(c.writer, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: 0\r\n",
		status, http.StatusText(status))
	_ = header.Write(c.writer)
	_, _ = c.writer.WriteString("\r\n")
	if c.writer.Flush() == nil {
		c.linger(time.Second)
	}
}

// handle reports whether the connection can take another request.
func (c *conn) handle(request *http.Request) bool {
	c.body.ReadCloser = request.Body
	c.body.conn = c
	c.body.unread.Store(request.ContentLength != 0)
	if request.ContentLength == 0 {
		c.watch.start()
	} else {
		_ = c.SetReadDeadline(time.Now().Add(c.server.Limits.Body))
		request.Body = &c.body
	}
	clear(c.reply.header)
	c.reply = reply{conn: c, header: c.reply.header, method: request.Method}
	c.server.Handler.ServeHTTP(&c.reply, request)
	whole := c.reply.finish()
	c.watch.stop()
	if whole && c.reply.closes {
		// The client closes as soon as it has the answer.
		c.linger(c.server.Limits.Head)
	}
	return whole && !c.reply.closes && !request.Close && request.Context().Err() == nil
}

// requestBody starts the watch at its end, since both read from the connection.
type requestBody struct {
	io.ReadCloser
	conn *conn
	// unread says that its end has not been reached. Another goroutine than the reply's may be reading.
	unread atomic.Bool
}

func (b *requestBody) Read(p []byte) (int, error) {
	if !b.unread.Load() {
		return 0, io.EOF
	}
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.unread.Store(false)
		b.conn.watch.start()
	}
	return n, err
}
