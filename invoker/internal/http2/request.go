package http2

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http2"
)

// stream is one request. It is the request's Body, and its http.ResponseWriter.
type stream struct {
	conn    *conn
	id      uint32
	ctx     context.Context
	cancel  context.CancelFunc
	request *http.Request
	maps    *headerMaps
	// tooLarge says that some of the request's headers were dropped.
	tooLarge bool
	reply

	// The connection's mu guards these. The channels are made by the first to wait on them.
	unread            bytes.Buffer
	trailer           http.Header
	ended, bodyClosed bool
	sendWindow        int
	// window is the body's: FirstWindow, then streamWindow. owed is what has been read since it was last restored.
	window, owed       int
	readable, writable chan struct{}
	// readBy is the body's deadline, once it is settled. Zero means none.
	readBy *time.Time
	// hungUp is what OnHangUp was given, until it has been run or dropped.
	hungUp func()

	// Only the body's reader uses left. It is negative if the length is not known.
	left int64
}

var errMalformed = errors.New("the request is malformed")

// readHead makes the request. That of a WebSocket looks as it would in HTTP/1.1, and its body is the tunnel.
func (s *stream) readHead(f *http2.MetaHeadersFrame) error {
	s.maps = spareMaps.Get().(*headerMaps)
	r := http.Request{
		Method:     f.PseudoValue("method"),
		RequestURI: f.PseudoValue("path"),
		Host:       f.PseudoValue("authority"),
		Header:     s.conn.names.fill(s.maps.request, f.RegularFields()),
		Proto:      "HTTP/2.0",
		ProtoMajor: 2,
		Body:       s,
	}
	// The function gets the request in HTTP/1.1, where a space in the target would change the request line.
	if !httpguts.ValidHeaderFieldName(r.Method) || !httpguts.ValidHostHeader(r.Host) ||
		!strings.HasPrefix(r.RequestURI, "/") || strings.ContainsAny(r.RequestURI, " \t") {
		return errMalformed
	}
	delete(r.Header, "Host")
	if crumbs := r.Header["Cookie"]; len(crumbs) > 1 {
		r.Header["Cookie"] = []string{strings.Join(crumbs, "; ")}
	}
	s.tooLarge = f.Truncated
	s.left = -1
	switch protocol, length := f.PseudoValue("protocol"), r.Header["Content-Length"]; {
	case protocol != "":
		r.Method = http.MethodGet
		r.Header["Connection"] = []string{"upgrade"}
		r.Header["Upgrade"] = []string{protocol}
	case s.ended:
	case len(length) != 1 || length[0] == "0":
		// Even an empty body must be read to its end, for the trailers.
		r.ContentLength = -1
		r.Trailer = http.Header{}
	default:
		size, err := strconv.ParseUint(length[0], 10, 63)
		if err != nil {
			return errMalformed
		}
		s.left = int64(size)
		r.ContentLength = s.left
		r.Trailer = http.Header{}
	}
	s.request = r.WithContext(s.ctx)
	return nil
}

func (s *stream) serve() {
	defer s.conn.forget(s)
	defer func() {
		failure := recover()
		if failure != nil && failure != any(http.ErrAbortHandler) {
			s.conn.Log.Error("a request's handler panicked", "panic", failure, "stack", string(debug.Stack()))
		}
		s.finish(failure == nil)
		// After a panic, some goroutine of the handler's may still have them.
		if failure == nil {
			s.maps.recycle()
		}
	}()
	s.header = s.maps.reply
	if s.tooLarge {
		s.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
		return
	}
	s.conn.Handler.ServeHTTP(s, s.request)
}

func (s *stream) takeData(f *http2.DataFrame) error {
	if s.bodyClosed {
		return nil
	}
	if s.ended || s.unread.Len()+s.owed+int(f.Length) > s.window {
		return http2.StreamError{StreamID: s.id, Code: http2.ErrCodeFlowControl}
	}
	s.unread.Write(f.Data())
	s.owed += int(f.Length) - len(f.Data())
	s.ended = f.StreamEnded()
	signal(s.readable)
	return nil
}

// Read keeps a body's last bytes until the stream has ended, so that whoever has them has the trailers too.
func (s *stream) Read(p []byte) (int, error) {
	c := s.conn
	c.mu.Lock()
	for !s.ended && (s.unread.Len() == 0 || int64(s.unread.Len()) == s.left) {
		if s.readable == nil {
			s.readable = make(chan struct{}, 1)
		}
		restored := s.takeOwed()
		deadline := s.bodyDeadline()
		c.mu.Unlock()
		c.restoreWindow(s.id, restored)
		if err := s.awaitData(deadline); err != nil {
			return 0, err
		}
		c.mu.Lock()
	}
	if buffered := int64(s.unread.Len()); s.left >= 0 && (buffered > s.left || s.ended && buffered < s.left) {
		c.mu.Unlock()
		return 0, errMalformed
	}
	n, _ := s.unread.Read(p)
	s.owed += n
	if s.left > 0 {
		s.left -= int64(n)
	}
	atEnd := s.ended && s.unread.Len() == 0
	restored := s.takeOwed()
	c.mu.Unlock()
	c.restoreWindow(s.id, restored)
	if !atEnd {
		return n, nil
	}
	if s.request.Trailer != nil {
		maps.Copy(s.request.Trailer, s.trailer)
	}
	return n, io.EOF
}

// takeOwed returns what to add to the client's window. Small bodies, most of gRPC's among them, need no frame for it.
func (s *stream) takeOwed() (restored int) {
	switch {
	case s.ended:
		return 0
	case s.window == streamWindow:
		if s.owed < streamWindow/8 {
			return 0
		}
	case s.request.ContentLength <= FirstWindow && s.owed+s.unread.Len() < FirstWindow/4:
		return 0
	}
	restored = s.owed + streamWindow - s.window
	s.owed = 0
	s.window = streamWindow
	return restored
}

func (s *stream) bodyDeadline() time.Time {
	switch {
	case s.readBy != nil:
	case s.request.ContentLength == 0:
		// A tunnel has no length, and no time limit.
		s.readBy = new(time.Time)
	default:
		s.readBy = new(time.Now().Add(s.conn.Body))
	}
	return *s.readBy
}

// SetReadDeadline is for http.ResponseController. It also holds for a Read that is waiting.
func (s *stream) SetReadDeadline(deadline time.Time) error {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.readBy = &deadline
	signal(s.readable)
	return nil
}

func (s *stream) awaitData(deadline time.Time) error {
	var due <-chan time.Time
	if !deadline.IsZero() {
		due = time.After(time.Until(deadline))
	}
	select {
	case <-s.readable:
		return nil
	case <-s.ctx.Done():
		return io.ErrUnexpectedEOF
	case <-due:
		return os.ErrDeadlineExceeded
	}
}

// Close ends a Read that is waiting.
func (s *stream) Close() error {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.ended = true
	s.bodyClosed = true
	signal(s.readable)
	return nil
}
