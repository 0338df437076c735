package forward

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"sync"
	"time"

	"tappet/invoker/internal/http1"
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
	// Err is nil, ErrTimeout, ErrHungUp, or what went wrong with the function's connection.
	Err error
	// Replying says that a reply has begun, so that a failure can only be shown by breaking it off.
	Replying bool
}

// Ways for an exchange to end early.
var (
	ErrTimeout = errors.New("the function's timeout has passed")
	ErrHungUp  = errors.New("the caller hung up")
)

const (
	// A reply's head must fit the proxies' limits, with room for our own headers.
	maxHeadBytes = 56 << 10
	maxHeaders   = 190
	// A larger request may not fit the socket's buffer, and the function may answer before it has read it all.
	maxInlineBody = 32 << 10
)

var longAgo = time.Unix(1, 0)

type exchange struct {
	*Call
	conn     *Conn
	w        http.ResponseWriter
	deadline time.Time
	// unwatch stops watching the caller, and reports whether the connection was left alone.
	unwatch func() bool
	// sent gives the outcome of a request that another goroutine writes. It is nil for one that was written at once.
	sent     chan error
	result   Result
	finished bool
}

// Exchange sends the call and streams the reply to w. Afterwards conn is kept or closed.
func Exchange(conn *Conn, w http.ResponseWriter, call *Call) Result {
	e := exchange{Call: call, conn: conn, w: w, deadline: time.Now().Add(call.Timeout)}
	_ = conn.SetDeadline(e.deadline)
	e.unwatch = context.AfterFunc(call.Request.Context(), func() { _ = conn.SetDeadline(longAgo) })
	response, err := e.roundTrip()
	switch {
	case err != nil:
	case response.StatusCode == http.StatusSwitchingProtocols:
		err = e.tunnel(response)
	case call.Divert(response):
	default:
		err = e.relay(response)
	}
	e.finish(err, false)
	return e.result
}

func (e *exchange) roundTrip() (*http.Response, error) {
	if e.Body.Size() > maxInlineBody {
		sent := make(chan error, 1)
		conn := e.conn
		call := e.Call
		go func() { sent <- writeRequest(conn.writer, conn.target, call) }()
		e.sent = sent
	} else if err := writeRequest(e.conn.writer, e.conn.target, e.Call); err != nil {
		return nil, err
	}
	e.conn.readLimit.N = maxHeadBytes
	for {
		response, err := http1.ReadResponse(e.conn.reader, e.Request)
		switch {
		case err != nil && e.conn.readLimit.N <= 0, err == nil && countValues(response.Header) > maxHeaders:
			return nil, errors.New("the reply's headers are too many or too large")
		case err != nil:
			return nil, err
		case response.StatusCode >= 200 || response.StatusCode == http.StatusSwitchingProtocols:
			e.conn.readLimit.N = math.MaxInt64
			e.result.Status = response.StatusCode
			return response, nil
		}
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
	if e.sent != nil {
		_ = e.conn.SetWriteDeadline(longAgo)
		reusable = <-e.sent == nil && reusable
	}
	if reusable && e.conn.reader.Buffered() == 0 {
		e.conn.target.keep(e.conn)
	} else {
		_ = e.conn.Close()
	}
	switch {
	case err == nil:
	case errors.Is(err, os.ErrDeadlineExceeded) && !time.Now().Before(e.deadline):
		e.result.Err = ErrTimeout
	case e.Request.Context().Err() != nil:
		e.result.Err = ErrHungUp
	default:
		e.result.Err = err
	}
	e.Done(e.result)
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// relay passes on each piece of the reply as it arrives.
func (e *exchange) relay(response *http.Response) error {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	caller := http.NewResponseController(e.w)
	// A caller that does not read must not hold the slot past the timeout.
	// A reply that is here whole frees it before any write.
	if response.ContentLength < 0 || response.ContentLength > int64(e.conn.reader.Buffered()) {
		_ = caller.SetWriteDeadline(e.deadline.Add(time.Second))
	}
	// A stream's head goes out at once. Any other waits for its body, so that a death before that gets a clear error.
	if response.ContentLength < 0 && e.conn.reader.Buffered() == 0 {
		e.writeHead(response)
		_ = caller.Flush()
	}
	for {
		n, err := response.Body.Read(buffer[:])
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended && n == 0 {
			return err
		}
		e.writeHead(response)
		if ended {
			e.finish(nil, !response.Close)
		}
		_, writeErr := e.w.Write(buffer[:n])
		if ended {
			e.writeTrailers(response)
			return nil
		}
		if writeErr == nil {
			writeErr = caller.Flush()
		}
		if err != nil || writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
}

func (e *exchange) writeHead(response *http.Response) {
	if e.result.Replying {
		return
	}
	e.result.Replying = true
	header := e.copyHeader(response)
	if header["Content-Type"] == nil {
		// Otherwise net/http's server would guess one.
		header["Content-Type"] = nil
	}
	for name := range response.Trailer {
		if passes(name, nil) {
			header.Add("Trailer", name)
		}
	}
	status := response.StatusCode
	if status < http.StatusMultipleChoices && e.Request.ProtoMajor > 1 && wantsWebSocket(e.Request.Header) {
		// The function has ignored the upgrade, but in HTTP/2 a success would tell the caller that it had accepted.
		status = http.StatusBadRequest
	}
	e.w.WriteHeader(status)
}

func (e *exchange) copyHeader(response *http.Response) http.Header {
	header := e.w.Header()
	connection := response.Header["Connection"]
	for name, values := range response.Header {
		if passes(name, connection) {
			header[name] = values
		}
	}
	return header
}

func (e *exchange) writeTrailers(response *http.Response) {
	if len(response.Trailer) == 0 {
		return
	}
	// Without a flush, an empty reply gets a length, and then it can have no trailers.
	_ = http.NewResponseController(e.w).Flush()
	for name, values := range response.Trailer {
		if passes(name, nil) {
			delete(e.w.Header(), name)
			e.w.Header()[http.TrailerPrefix+name] = values
		}
	}
}
