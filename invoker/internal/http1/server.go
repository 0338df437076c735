package http1

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"tappet/internal/util/backoff"
)

// Limits bound what one connection can hold.
type Limits struct {
	HeadBytes int64
	// Head and Body are the time for each to arrive, and Idle the time between requests.
	Head, Body, Idle time.Duration
}

// Server serves one listener. Its Handler must keep neither a request nor its Header,
// and finds the target in RequestURI, not in URL.
type Server struct {
	Handler http.Handler
	Limits  Limits
	// IdleCloseHeader is the header of a 503 that goes out before an idle connection is closed.
	// A caller that is just sending a request takes it for the answer, and so knows that nothing ran.
	IdleCloseHeader http.Header
	// HTTP2 serves a connection that begins with that protocol's preface, until it ends. It may be nil.
	// It must read through the reader, and end the connection in good order once leave is closed.
	HTTP2 func(conn net.Conn, reader io.Reader, leave <-chan struct{})
	// TLS may be nil.
	TLS *tls.Config
	Log *slog.Logger

	mu       sync.Mutex
	listener net.Listener
	closed   bool
	conns    map[*conn]bool
}

// Serve returns http.ErrServerClosed after Shutdown or Close.
func (s *Server) Serve(listener net.Listener) error {
	if !s.whileOpen(func() {
		s.listener = listener
		s.conns = map[*conn]bool{}
	}) {
		return http.ErrServerClosed
	}
	retry := backoff.New(10*time.Millisecond, 250*time.Millisecond)
	for {
		accepted, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			if s.whileOpen(func() {}) {
				// Somebody else closed the listener.
				return err
			}
			return http.ErrServerClosed
		}
		if err != nil {
			// Descriptors or memory have run out, which passes as calls end.
			s.Log.Warn("cannot take a connection", "error", err)
			time.Sleep(retry.NextBackOff())
			continue
		}
		retry.Reset()
		accepted = Direct(accepted)
		if s.TLS != nil {
			accepted = tls.Server(accepted, s.TLS)
		}
		c := newConn(s, accepted)
		if !s.whileOpen(func() { s.conns[c] = true }) {
			_ = accepted.Close()
			continue
		}
		go func() {
			c.serve()
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.conns, c)
		}()
	}
}

func (s *Server) whileOpen(do func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		do()
	}
	return !s.closed
}

// Shutdown closes each connection once it has no request, and returns when none is left or ctx ends.
func (s *Server) Shutdown(ctx context.Context) error {
	for s.close((*conn).closeIfIdle) > 0 {
		if !backoff.Sleep(ctx, 5*time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}

// Close closes every connection.
func (s *Server) Close() {
	s.close(func(c *conn) {
		c.hangUp()
		// Closing a TLS connection writes to it, and may block.
		go c.Close()
	})
}

// Disconnect closes each TLS connection that unwanted is true of. It does not wait for that.
func (s *Server) Disconnect(unwanted func(tls.ConnectionState) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.conns {
		// The state waits for a handshake that is under way.
		go func() {
			if secured, is := c.Conn.(*tls.Conn); is && unwanted(secured.ConnectionState()) {
				c.hangUp()
				_ = c.Close()
			}
		}()
	}
}

func (s *Server) close(end func(*conn)) (left int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.listener != nil {
		_ = s.listener.Close()
	}
	for c := range s.conns {
		end(c)
	}
	return len(s.conns)
}
