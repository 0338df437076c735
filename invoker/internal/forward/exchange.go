package forward

import (
	"context"
	"errors"
	"math"
	"net/http"
	"os"
	"strings"
	"time"

	"tappet/invoker/internal/http1"
	"tappet/invoker/internal/http2"
)

// Call is one call, ready to send.
type Call struct {
	Request *http.Request
	// Path is what the function sees, with the query.
	Path string
	// Host replaces the target's, if it is set.
	Host   string
	Body   Body
	Worker string
	// Prefix, if it is set, goes back into a Location that leads to the function.
	Prefix *string
	// Hints lets a 103 through. After one, no proxy moves the call on.
	Hints bool
	// Timeout bounds the whole exchange, or a WebSocket's handshake.
	Timeout time.Duration
	// Divert says whether a reply is to be dropped, so that the call can go elsewhere.
	Divert func(*http.Response) bool
	// Done is called once, as soon as the function has no more to do: before the caller has the end of the reply,
	// so that its next call finds the slot free.
	Done func(Result)
}

// Result is how an exchange ended.
type Result struct {
	// Status is the function's, or zero if it gave none.
	Status int
	// Err is nil, one of the errors below, or what went wrong with the function's connection.
	Err error
	// Replying says that a reply has begun, so that a failure can only be shown by breaking it off.
	Replying bool
}

// Ways for an exchange to end early.
var (
	ErrTimeout   = errors.New("the function's timeout has passed")
	ErrHungUp    = errors.New("the caller hung up")
	ErrOverLimit = errors.New("the body is larger than its limit")
	// ErrUnprocessed is a function's own word that it has not begun the call.
	ErrUnprocessed = errors.New("the function refused the stream, or was closing its connection")
)

const (
	// A reply's head must fit the proxies' limits, with room for our own headers.
	maxHeadBytes = 56 << 10
	maxHeaders   = 190
	// A larger request may not fit the socket's buffer, and the function may answer before it has read it all.
	maxInlineBody = 32 << 10
)

var (
	longAgo         = time.Unix(1, 0)
	errHeadTooLarge = errors.New("the reply's headers are too many or too large")
)

type exchange struct {
	*Call
	conn     *Conn
	w        http.ResponseWriter
	deadline time.Time
	// unwatch stops watching the caller, and reports whether the connection was left alone.
	unwatch func() bool
	// upload is nil for a request that was written at once.
	upload *upload
	// stopSending ends another goroutine's writing, and reports whether the connection can take another request.
	stopSending func() bool
	result      Result
	finished    bool
}

// Exchange sends the call and streams the reply to w. Afterwards conn is kept or closed.
func Exchange(conn *Conn, w http.ResponseWriter, call *Call) Result {
	e := exchange{Call: call, conn: conn, w: w, deadline: time.Now().Add(call.Timeout)}
	roundTrip := e.roundTrip
	if conn.client != nil {
		roundTrip = e.roundTripHTTP2
	}
	response, err := roundTrip() //nolint:bodyclose // finish ends the stream or the connection.
	switch {
	case err != nil:
	case countValues(response.Header) > maxHeaders:
		err = errHeadTooLarge
	default:
		e.result.Status = response.StatusCode
		err = e.answer(response)
	}
	e.finish(err, false)
	return e.result
}

func (e *exchange) answer(response *http.Response) error {
	switch {
	case response.StatusCode == http.StatusSwitchingProtocols:
		return e.tunnel(response)
	case e.Divert(response):
		return nil
	}
	return e.relay(response)
}

func (e *exchange) roundTrip() (*http.Response, error) {
	conn := e.conn
	interrupt := func() { _ = conn.SetDeadline(longAgo) }
	_ = conn.SetDeadline(e.deadline)
	if watcher, canWatch := e.w.(http2.Watcher); canWatch {
		watcher.OnHangUp(interrupt)
		e.unwatch = watcher.StopWatching
	} else {
		e.unwatch = context.AfterFunc(e.Request.Context(), interrupt)
	}
	if e.Body.IsStream() || e.Body.Size() > maxInlineBody {
		e.sendInBackground(interrupt)
	} else if err := writeRequest(conn.writer, conn.target, e.Call, e.Body.Reader()); err != nil {
		return nil, err
	}
	conn.readLimit.N = maxHeadBytes
	for {
		response, err := http1.ReadResponse(conn.reader, e.Request, conn.header)
		switch {
		case err != nil && conn.readLimit.N <= 0:
			return nil, errHeadTooLarge
		case err != nil && strings.Contains(err.Error(), settingsFrame) && WantsWebSocket(e.Request.Header):
			return nil, errors.New("it speaks only HTTP/2, and a WebSocket needs HTTP/1.1")
		case err != nil && strings.Contains(err.Error(), settingsFrame):
			return nil, errors.New(`it speaks HTTP/2: give it "protocol: h2c"`)
		case err != nil:
			return nil, err
		case response.StatusCode >= 200 || response.StatusCode == http.StatusSwitchingProtocols:
			conn.readLimit.N = math.MaxInt64
			return response, nil
		}
		e.passHints(response.StatusCode, response.Header)
	}
}

// settingsFrame is how the first bytes of an HTTP/2 server look in net/http's error.
const settingsFrame = `\x04\x00\x00\x00\x00\x00`

func (e *exchange) sendInBackground(interrupt func()) {
	conn, call := e.conn, e.Call
	body := newUpload(call.Body, e.w, interrupt)
	var err error
	go func() {
		defer body.sent()
		err = writeRequest(conn.writer, conn.target, call, body)
	}()
	e.upload = body
	e.stopSending = func() bool {
		_ = conn.SetWriteDeadline(longAgo)
		body.stop()
		<-body.done
		return err == nil
	}
}

func countValues(header http.Header) (n int) {
	for _, values := range header {
		n += len(values)
	}
	return n
}

// finish ends the function's part. Only its first call counts.
func (e *exchange) finish(err error, reusable bool) {
	if e.finished {
		return
	}
	e.finished = true
	reusable = e.unwatch() && reusable
	if e.upload != nil {
		reusable = e.stopSending() && reusable
	}
	if reusable && e.conn.buffered() == 0 {
		e.conn.target.keep(e.conn)
	} else {
		_ = e.conn.Close()
	}
	late := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case err == nil:
	case late && !time.Now().Before(e.deadline):
		e.result.Err = ErrTimeout
	case e.upload != nil && e.upload.broken.Load() != nil:
		e.result.Err = *e.upload.broken.Load()
	case e.Request.Context().Err() != nil:
		e.result.Err = ErrHungUp
	default:
		e.result.Err = err
	}
	e.Done(e.result)
}
