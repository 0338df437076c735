package forward

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"tappet/internal/protocol/wire"
)

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// relay passes on each piece of the reply as it arrives.
func (e *exchange) relay(response *http.Response) error {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	caller := http.NewResponseController(e.w)
	// A caller that does not read must not hold the slot past the timeout.
	// A reply that is here whole frees it before any write.
	if response.ContentLength < 0 || response.ContentLength > int64(e.conn.buffered()) {
		_ = caller.SetWriteDeadline(e.deadline.Add(time.Second))
	}
	// A stream's head goes out at once. Any other waits for its body, so that a death before that gets a clear error.
	if response.ContentLength < 0 && e.conn.buffered() == 0 {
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
			e.awaitUpload(response)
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
	if location := header["Location"]; e.Prefix != nil && len(location) > 0 {
		location[0] = e.callersLocation(location[0], e.conn.target)
	}
	if status < http.StatusBadRequest && WantsWebSocket(e.Request.Header) {
		header.Set(wire.DeclinedHeader, strconv.Itoa(status))
		status = http.StatusBadRequest
	}
	e.w.WriteHeader(status)
}

func (e *exchange) copyHeader(response *http.Response) http.Header {
	header := e.w.Header()
	copyPassing(header, response.Header)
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

// passHints passes on a 103. Envoy forwards only one interim reply, and no other is of use to a caller.
func (e *exchange) passHints(status int, hints http.Header) {
	if status != http.StatusEarlyHints || !e.Hints || countValues(hints) > maxHeaders {
		return
	}
	header := e.w.Header()
	ours := header.Clone()
	clear(header)
	e.copyHeader(&http.Response{Header: hints})
	e.w.WriteHeader(status)
	clear(header)
	maps.Copy(header, ours)
}
