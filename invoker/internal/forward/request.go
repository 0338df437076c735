package forward

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// passes reports whether a header may cross the invoker. Its name is in Go's canonical form.
func passes(name string, connection []string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Connection", "Transfer-Encoding", "Upgrade", "Trailer", "Expect":
		return false
	}
	return !spec.ReservedHeader(name) && !httpguts.HeaderValuesContainsToken(connection, name)
}

func wantsWebSocket(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header["Connection"], "upgrade") &&
		strings.EqualFold(header.Get("Upgrade"), "websocket")
}

// writeRequest sends the call. The server has checked every name and value, so none can break a line.
func writeRequest(w *bufio.Writer, target *Target, call *Call) error {
	r := call.Request
	write := func(parts ...string) {
		for _, part := range parts {
			_, _ = w.WriteString(part)
		}
	}
	fields := func(header http.Header) {
		connection := r.Header["Connection"]
		for name, values := range header {
			if name == "Content-Length" || !passes(name, connection) {
				continue
			}
			for _, value := range values {
				write(name, ": ", value, "\r\n")
			}
		}
	}
	write(r.Method, " ", target.BasePath, call.Path, " HTTP/1.1\r\n")
	if host := cmp.Or(call.Host, target.Host); host == "" {
		write("Host: ", r.Host, "\r\n")
	} else {
		write("Host: ", host, "\r\n")
		if r.Header["X-Forwarded-Host"] == nil {
			write("X-Forwarded-Host: ", r.Host, "\r\n")
		}
	}
	if target.ProxyAuthorization != "" {
		write("Proxy-Authorization: ", target.ProxyAuthorization, "\r\n")
	}
	fields(r.Header)
	write(workerHeader, ": ", call.Worker, "\r\n")
	switch size := call.Body.Size(); {
	case wantsWebSocket(r.Header):
		write("Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	case len(r.Trailer) > 0:
		for name := range r.Trailer {
			if passes(name, nil) {
				write("Trailer: ", name, "\r\n")
			}
		}
		write("Transfer-Encoding: chunked\r\n\r\n")
		chunks := httputil.NewChunkedWriter(w)
		if _, err := io.Copy(chunks, call.Body.Reader()); err != nil {
			return err
		}
		_ = chunks.Close()
		fields(r.Trailer)
		write("\r\n")
	case size == 0 && r.Header["Content-Length"] == nil && r.ContentLength == 0:
		write("\r\n")
	default:
		write("Content-Length: ", strconv.FormatInt(size, 10), "\r\n\r\n")
		if _, err := io.Copy(w, call.Body.Reader()); err != nil {
			return err
		}
	}
	return w.Flush()
}

var workerHeader = http.CanonicalHeaderKey(wire.WorkerHeader)
