package daemon

import (
	"errors"
	"log/slog"
	"net"
	"net/http"

	"tappet/internal/protocol/wire"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// NewServer returns an HTTP/1.1 server that a slow client cannot hold for ever.
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Server{
		Handler:           handler,
		Protocols:         &protocols,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		MaxHeaderBytes:    wire.MaxHeaderBytes,
		ReadHeaderTimeout: wire.HeaderTimeout,
		ReadTimeout:       wire.BodyTimeout,
		IdleTimeout:       wire.IdleTimeout,
	}
}

// NewRegistry returns a registry with the metrics of the process itself.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// ServeInBackground serves until the server is closed. If it stops for any other reason, failed is told.
func ServeInBackground(server *http.Server, listener net.Listener, failed func(error)) {
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
}
