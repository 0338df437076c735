package invoker

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"

	"tappet/internal/protocol/wire"
	"tappet/invoker/internal/http1"
	"tappet/invoker/internal/http2"
)

// Server serves an Invoker to proxies, over HTTP/2 and HTTP/1.1. A worker that uses it may give 2 as its
// Profile.Protocol.
//
// Before it closes an idle connection it says so there, so that a call which was just being sent goes to another worker
// instead of failing. Under net/http's server, such a call gets 502.
type Server struct{ server *http1.Server }

// NewServer returns a server for the invoker. If security is nil, it does not use TLS.
func (inv *Invoker) NewServer(security *tls.Config) *Server {
	return &Server{&http1.Server{
		Handler: inv, TLS: security, Log: inv.log,
		Limits: http1.Limits{
			HeadBytes: wire.MaxOfferBytes, Head: wire.HeaderTimeout, Body: wire.BodyTimeout, Idle: wire.IdleTimeout,
		},
		IdleCloseHeader: http.Header{wire.RefusedHeader: {string(wire.Draining)}},
		HTTP2: func(conn net.Conn, read io.Reader, leave <-chan struct{}) {
			http2.Serve(conn, read, leave, http2.Options{
				Handler:     inv,
				Log:         inv.log,
				HeaderBytes: wire.MaxOfferBytes,
				Body:        wire.BodyTimeout,
				Idle:        wire.IdleTimeout,
				Silence:     wire.PingSilence,
				Fresh:       security != nil,
			})
		},
	}}
}

// Serve returns http.ErrServerClosed after Shutdown or Close.
func (s *Server) Serve(listener net.Listener) error { return s.server.Serve(listener) }

// Shutdown closes each connection once it has no request, and returns when none is left or ctx ends.
func (s *Server) Shutdown(ctx context.Context) error { return s.server.Shutdown(ctx) }

// Disconnect closes at once each TLS connection that unwanted is true of.
func (s *Server) Disconnect(unwanted func(tls.ConnectionState) bool) { s.server.Disconnect(unwanted) }

// Close closes every connection at once.
func (s *Server) Close() { s.server.Close() }
