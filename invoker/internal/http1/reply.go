package http1

import (
	"bufio"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// reply is an http.ResponseWriter that adds no header but the framing. Its trailers are those with http.TrailerPrefix.
type reply struct {
	conn   *conn
	header http.Header
	method string

	status int
	// left is what the Content-Length still promises, or -1.
	left int64
	// framed says that the head has been ended, which waits until it is known whether a body follows.
	framed, chunked, hijacked, hasDeadline, closes bool
}

func (r *reply) Header() http.Header { return r.header }

func (r *reply) WriteHeader(status int) {
	if r.status != 0 {
		return
	}
	if status < http.StatusOK {
		r.writeHead(status)
		r.write("\r\n")
		_ = r.conn.writer.Flush()
		return
	}
	r.status = status
	r.left = -1
	if status == http.StatusNoContent || status == http.StatusNotModified {
		delete(r.header, "Content-Length")
	}
	if length := r.header["Content-Length"]; len(length) > 0 {
		r.left, _ = strconv.ParseInt(length[0], 10, 64)
	}
	if !hasBody(r.method, status) {
		r.left = 0
	}
	r.writeHead(status)
	// The rest of the body may never be read, so the client must not send another request behind it.
	r.closes = r.conn.body.unread.Load()
	if r.closes {
		r.write("Connection: close\r\n")
	}
}

func (r *reply) writeHead(status int) {
	w := r.conn.writer
	_, _ = w.Write(strconv.AppendInt(append(w.AvailableBuffer(), "HTTP/1.1 "...), int64(status), 10))
	r.write(" ", http.StatusText(status), "\r\n")
	for name, values := range r.header {
		r.writeField(name, values)
	}
}

func (r *reply) write(parts ...string) {
	for _, part := range parts {
		_, _ = r.conn.writer.WriteString(part)
	}
}

// writeField leaves out what could break a line.
func (r *reply) writeField(name string, values []string) {
	for _, value := range values {
		if httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value) {
			r.write(name, ": ", value, "\r\n")
		}
	}
}

func (r *reply) frame(ended bool) {
	r.WriteHeader(http.StatusOK)
	if r.framed {
		return
	}
	r.framed = true
	switch {
	case r.left >= 0:
		r.write("\r\n")
	case ended:
		r.write("Content-Length: 0\r\n\r\n")
	default:
		r.chunked = true
		r.write("Transfer-Encoding: chunked\r\n\r\n")
	}
}

func (r *reply) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	if len(p) == 0 || !hasBody(r.method, r.status) {
		return len(p), nil
	}
	r.frame(false)
	switch {
	case r.chunked:
		r.write(strconv.FormatInt(int64(len(p)), 16), "\r\n")
		defer r.write("\r\n")
	case int64(len(p)) > r.left:
		return 0, http.ErrContentLength
	default:
		r.left -= int64(len(p))
	}
	return r.conn.writer.Write(p)
}

// FlushError, the deadlines and Hijack are for http.ResponseController.
func (r *reply) FlushError() error {
	r.frame(false)
	return r.conn.writer.Flush()
}

func (r *reply) SetWriteDeadline(deadline time.Time) error {
	r.hasDeadline = true
	return r.conn.SetWriteDeadline(deadline)
}

func (r *reply) SetReadDeadline(deadline time.Time) error { return r.conn.SetReadDeadline(deadline) }

// Hijack lends the connection until the handler returns.
func (r *reply) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	r.conn.watch.stop()
	r.hijacked = true
	return r.conn.Conn, bufio.NewReadWriter(r.conn.reader, r.conn.writer), r.conn.SetDeadline(time.Time{})
}

// finish reports whether the reply went out whole.
func (r *reply) finish() bool {
	if r.hijacked {
		return false
	}
	r.frame(true)
	if r.chunked {
		r.write("0\r\n")
		for name, values := range r.header {
			if name, isTrailer := strings.CutPrefix(name, http.TrailerPrefix); isTrailer {
				r.writeField(name, values)
			}
		}
		r.write("\r\n")
	}
	err := r.conn.writer.Flush()
	if r.hasDeadline {
		_ = r.conn.SetWriteDeadline(time.Time{})
	}
	return err == nil && r.left <= 0
}
