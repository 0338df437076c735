package forward

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"sync"

	"golang.org/x/net/http2"

	"tappet/internal/protocol/wire"
)

// connectHTTP2 makes a single connection, which unlike a transport repeats no request.
func (t *Target) connectHTTP2(ctx context.Context) (*Conn, error) {
	dial := t.DialHTTP2
	if dial == nil {
		dial = t.Dial
	}
	raw, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		// Any TLS is the dialer's work.
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return raw, nil },
		Protocols:              new(http.Protocols),
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeadBytes,
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	client, err := transport.NewClientConn(ctx, "http", "function:80")
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return &Conn{Conn: raw, target: t, client: client}, nil
}

func (e *exchange) roundTripHTTP2() (*http.Response, error) {
	ctx, cancel := context.WithDeadline(e.Request.Context(), e.deadline)
	// Hints come on the connection's goroutine, which may outlast a request that has failed.
	var mu sync.Mutex
	answered := false
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
			mu.Lock()
			defer mu.Unlock()
			if !answered {
				e.passHints(status, http.Header(header))
			}
			return nil
		},
	})
	e.upload = newUpload(e.Body, e.w, cancel)
	// The client does not watch the context while it waits for more of the body.
	context.AfterFunc(ctx, e.upload.stop)
	e.unwatch = func() bool { return ctx.Err() == nil }
	e.stopSending = func() bool {
		cancel()
		e.upload.stop()
		return true
	}
	response, err := e.conn.client.RoundTrip(e.http2Request(ctx))
	mu.Lock()
	defer mu.Unlock()
	answered = true
	if err != nil && ctx.Err() == nil && provesUnprocessed(err) {
		return nil, ErrUnprocessed
	}
	if err == nil && (response.Trailer != nil || wire.IsGRPC(response.Header)) {
		// With a length, the next hop would end the reply before its trailers.
		delete(response.Header, "Content-Length")
	}
	return response, err
}

// provesUnprocessed is true of a refused stream, and of one that a GOAWAY came before or left out.
// net/http gives those no type of their own.
func provesUnprocessed(err error) bool {
	if reset, ok := errors.AsType[http2.StreamError](err); ok {
		return reset.Code == http2.ErrCodeRefusedStream
	}
	return err.Error() == "http2: client conn not usable" ||
		err.Error() == "http2: Transport received Server's graceful shutdown GOAWAY"
}

func (e *exchange) http2Request(ctx context.Context) *http.Request {
	r, target := e.Request, e.conn.target
	host := cmp.Or(e.Host, target.Host, r.Host)
	request := (&http.Request{
		Method: r.Method,
		Host:   host,
		// An opaque path is sent as it is.
		URL: &url.URL{Scheme: e.conn.scheme(), Host: host, Opaque: "//" + host + target.BasePath + e.Path},
		// An empty entry keeps net/http from naming itself.
		Header: http.Header{"User-Agent": nil},
	}).WithContext(ctx)
	copyPassing(request.Header, r.Header)
	request.Header[workerHeader] = []string{e.Worker}
	if r.Header["X-Forwarded-Host"] == nil {
		request.Header["X-Forwarded-Host"] = []string{r.Host}
	}
	trailers := trailerNames(r)
	if e.Body.Size() == 0 && len(trailers) == 0 {
		e.upload.sent()
		return request
	}
	request.ContentLength = e.Body.Size()
	request.Trailer = http.Header{}
	for _, name := range trailers {
		request.Trailer[name] = nil
	}
	request.Body = http2Body{e.upload, r.Trailer, request.Trailer}
	return request
}

func (c *Conn) scheme() string {
	if _, secure := c.Conn.(*tls.Conn); secure {
		return "https"
	}
	return "http"
}

// http2Body is an upload as net/http's client wants it: with the trailers in place by its end.
type http2Body struct {
	*upload
	callers, trailer http.Header
}

func (b http2Body) Read(p []byte) (int, error) {
	n, err := b.upload.Read(p)
	if errors.Is(err, io.EOF) {
		copyPassing(b.trailer, b.callers)
	}
	return n, err
}

func (b http2Body) Close() error {
	b.stop()
	b.sent()
	return nil
}
