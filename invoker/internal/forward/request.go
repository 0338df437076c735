package forward

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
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

func copyPassing(to, from http.Header) {
	connection := from["Connection"]
	for name, values := range from {
		if passes(name, connection) {
			to[name] = values
		}
	}
}

// WantsWebSocket reports whether the headers ask for one, or accept one.
func WantsWebSocket(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header["Connection"], "upgrade") &&
		strings.EqualFold(header.Get("Upgrade"), "websocket")
}

// writeRequest sends the call. The server has checked every name and value, so none can break a line.
func writeRequest(w *bufio.Writer, target *Target, call *Call, body io.Reader) error {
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
	write(r.Method, " ", target.ProxiedURL, target.BasePath, call.Path, " HTTP/1.1\r\n")
	write("Host: ", cmp.Or(call.Host, target.Host, r.Host), "\r\n")
	// Even beside the same Host: a framework that finds only x-forwarded-proto drops the port from its links.
	if r.Header["X-Forwarded-Host"] == nil {
		write("X-Forwarded-Host: ", r.Host, "\r\n")
	}
	if target.ProxyAuthorization != "" {
		write("Proxy-Authorization: ", target.ProxyAuthorization, "\r\n")
	}
	fields(r.Header)
	write(workerHeader, ": ", call.Worker, "\r\n")
	if call.Body.IsStream() {
		body = flushFirst{body, w}
	}
	trailers := trailerNames(r)
	switch size := call.Body.Size(); {
	case WantsWebSocket(r.Header):
		write("Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
	case size < 0 || len(trailers) > 0:
		for _, name := range trailers {
			write("Trailer: ", name, "\r\n")
		}
		write("Transfer-Encoding: chunked\r\n\r\n")
		chunks := httputil.NewChunkedWriter(w)
		if _, err := io.Copy(chunks, body); err != nil {
			return err
		}
		_ = chunks.Close()
		fields(r.Trailer)
		write("\r\n")
	case size == 0 && r.Header["Content-Length"] == nil && r.ContentLength == 0:
		write("\r\n")
	default:
		write("Content-Length: ", strconv.FormatInt(size, 10), "\r\n\r\n")
		var to io.Writer = w
		if call.Body.IsStream() {
			// The writer's own ReadFrom would read into the buffer that flushFirst empties.
			to = struct{ io.Writer }{w}
		}
		if _, err := io.Copy(to, body); err != nil {
			return err
		}
	}
	return w.Flush()
}

// trailerNames lists those that have arrived, and those that the caller has announced.
func trailerNames(r *http.Request) (names []string) {
	for name := range r.Trailer {
		names = append(names, name)
	}
	for _, list := range r.Header["Trailer"] {
		for name := range strings.SplitSeq(list, ",") {
			names = append(names, http.CanonicalHeaderKey(strings.TrimSpace(name)))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidTrailerHeader(name) || !passes(name, nil)
	})
}

// flushFirst sends on what it has read before it waits for more.
type flushFirst struct {
	io.Reader
	writer *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.writer.Flush(); err != nil {
		return 0, err
	}
	return f.Reader.Read(p)
}

var workerHeader = http.CanonicalHeaderKey(wire.WorkerHeader)
