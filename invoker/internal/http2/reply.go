package http2

import (
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http2"
)

// reply is the state of a stream's answer. It gets no header that the handler has not set.
// Its trailers are the headers with http.TrailerPrefix.
type reply struct {
	header http.Header
	status int
	// promised is what the Content-Length still promises, or -1.
	promised         int64
	headSent, closed bool
	deadline         time.Time
}

func (s *stream) Header() http.Header { return s.header }

func (s *stream) WriteHeader(status int) {
	if s.status != 0 {
		return
	}
	if status < http.StatusOK {
		s.conn.write(true, func() { s.conn.writeBlock(s.id, s.conn.encoder.head(status, s.header), false) })
		return
	}
	s.status = status
	s.promised = -1
	hasNoLength := status == http.StatusNoContent || status == http.StatusNotModified
	if hasNoLength {
		delete(s.header, "Content-Length")
	}
	if length := s.header["Content-Length"]; len(length) > 0 {
		s.promised, _ = strconv.ParseInt(length[0], 10, 64)
	}
	if hasNoLength || s.request.Method == http.MethodHead {
		s.promised = 0
	}
}

// writeHead needs the right to write.
func (s *stream) writeHead(end bool) {
	if !s.headSent {
		s.headSent = true
		s.closed = end
		s.conn.writeBlock(s.id, s.conn.encoder.head(s.status, s.header), end)
	}
}

func (s *stream) Write(p []byte) (written int, err error) {
	s.WriteHeader(http.StatusOK)
	if s.promised >= 0 && int64(len(p)) > s.promised {
		return 0, http.ErrContentLength
	}
	for written < len(p) {
		size, err := s.takeWindow(min(len(p)-written, frameSize))
		if err != nil {
			return written, err
		}
		if s.promised > 0 {
			s.promised -= int64(size)
		}
		s.conn.write(false, func() {
			s.writeHead(false)
			s.closed = s.promised == 0
			_ = s.conn.framer.WriteData(s.id, s.closed, p[written:written+size])
		})
		written += size
	}
	return written, nil
}

// takeWindow waits until some of the bytes may be sent, and returns how many.
func (s *stream) takeWindow(wanted int) (int, error) {
	c := s.conn
	for s.ctx.Err() == nil {
		c.mu.Lock()
		size := max(0, min(wanted, s.sendWindow, c.sendWindow))
		s.sendWindow -= size
		c.sendWindow -= size
		if size == 0 && s.writable == nil {
			s.writable = make(chan struct{}, 1)
		}
		c.mu.Unlock()
		if size > 0 {
			return size, nil
		}
		_ = s.FlushError()
		var expired <-chan time.Time
		if !s.deadline.IsZero() {
			expired = time.After(time.Until(s.deadline))
		}
		select {
		case <-s.writable:
		case <-s.ctx.Done():
		case <-expired:
			return 0, os.ErrDeadlineExceeded
		}
	}
	return 0, io.ErrClosedPipe
}

// FlushError and SetWriteDeadline are for http.ResponseController.
func (s *stream) FlushError() error {
	s.WriteHeader(http.StatusOK)
	if s.ctx.Err() != nil {
		return io.ErrClosedPipe
	}
	s.conn.write(true, func() { s.writeHead(false) })
	return nil
}

func (s *stream) SetWriteDeadline(deadline time.Time) error {
	s.deadline = deadline
	return nil
}

// finish ends the reply, or resets the stream if the reply is not whole.
func (s *stream) finish(whole bool) {
	s.WriteHeader(http.StatusOK)
	if s.ctx.Err() != nil {
		return
	}
	c := s.conn
	c.mu.Lock()
	unfinished := !s.ended
	alone := len(c.streams) == 1
	c.mu.Unlock()
	end := func() {
		switch {
		case s.closed:
		case !whole || s.promised > 0:
			_ = c.framer.WriteRSTStream(s.id, http2.ErrCodeInternal)
			return
		case s.hasTrailers():
			s.writeHead(false)
			c.writeBlock(s.id, c.encoder.trailers(s.header), true)
		case s.headSent:
			_ = c.framer.WriteData(s.id, true, nil)
		default:
			s.writeHead(true)
		}
		if unfinished {
			// Otherwise the client would keep the rest of the body, waiting for a window that never opens.
			_ = c.framer.WriteRSTStream(s.id, http2.ErrCodeNo)
		}
	}
	if alone {
		c.write(true, end)
	} else {
		c.writeBatched(end)
	}
}

func (s *stream) hasTrailers() bool {
	for name := range s.header {
		if strings.HasPrefix(name, http.TrailerPrefix) {
			return true
		}
	}
	return false
}

func (c *conn) writeBlock(id uint32, block []byte, end bool) {
	size := min(len(block), frameSize)
	_ = c.framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: id, BlockFragment: block[:size], EndStream: end, EndHeaders: size == len(block),
	})
	for block = block[size:]; len(block) > 0; block = block[size:] {
		size = min(len(block), frameSize)
		_ = c.framer.WriteContinuation(id, size == len(block), block[:size])
	}
}
