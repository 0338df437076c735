package invoker

import (
	"net/http"

	"tappet/invoker/internal/server"
)

// Server serves an Invoker to proxies. Before it closes an idle connection it writes a refusal there,
// so that a call which was just being sent goes to another worker instead of failing.
type Server = server.Server

// NewServer takes over an HTTP/1.1 server whose handler is an Invoker. It keeps the server's limits, and replaces its hooks.
func NewServer(base *http.Server) *Server { return server.New(base) }
