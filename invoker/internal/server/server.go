// Package server is net/http's server with one addition: it refuses on an idle connection before closing it.
//
// A proxy may be writing a call just as an idle connection closes. After a bare close it cannot tell whether the call ran,
// and must fail it. After a refusal it knows that nothing ran, and offers the call to the next worker.
package server

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// Server serves one listener.
type Server struct {
	http *http.Server
	// refusing counts the connections that have been refused, and that the peer has not closed yet.
	refusing sync.WaitGroup
}

type connKey struct{}

// New takes over an HTTP/1.1 server's hooks. Its handler and limits stay as they are.
func New(base *http.Server) *Server {
	handler := base.Handler
	base.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.Context().Value(connKey{}).(*conn).claim() {
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	})
	base.ConnContext = func(ctx context.Context, c net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, c)
	}
	base.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateIdle {
			c.(*conn).release()
		}
	}
	return &Server{http: base}
}

// Serve returns http.ErrServerClosed after Shutdown or Close. For TLS, pass a TLS listener.
func (s *Server) Serve(listener net.Listener) error {
	return s.http.Serve(refusingListener{listener, s})
}

// Shutdown closes each connection once it has no request, and returns when none is left or ctx ends.
func (s *Server) Shutdown(ctx context.Context) error {
	if err := s.http.Shutdown(ctx); err != nil {
		return err
	}
	s.refusing.Wait()
	return nil
}

// Close closes every connection.
func (s *Server) Close() { _ = s.http.Close() }

type refusingListener struct {
	net.Listener
	server *Server
}

func (l refusingListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: accepted, server: l.server}, nil
}
