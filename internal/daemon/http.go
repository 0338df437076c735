package daemon

import (
	"log/slog"
	"net/http"
	"time"

	"tappet/internal/http1"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// Limits hold for every server of ours. Idle is above the proxies' own, so that we never close a connection just as one of them uses it.
var Limits = http1.Limits{HeadBytes: 128 << 10, Head: 30 * time.Second, Body: 5 * time.Minute, Idle: 3 * time.Minute}

// NewServer returns an HTTP/1.1 server that a slow client cannot hold for ever.
func NewServer(handler http.Handler, log *slog.Logger) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Server{
		Handler: handler, Protocols: &protocols, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: Limits.Head, ReadTimeout: Limits.Body, IdleTimeout: Limits.Idle, MaxHeaderBytes: int(Limits.HeadBytes),
	}
}

// NewRegistry returns a registry with the metrics of the process itself.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}
