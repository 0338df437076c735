// Package http2 serves one HTTP/2 connection from a proxy. The frames and HPACK are those of golang.org/x/net.
//
// net/http's server would not do: it takes WebSockets (RFC 8441) only by an environment variable, and cannot ask a
// client whether it is still there. It also passes each frame between three goroutines, where here a handler writes
// its own.
package http2

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// Options are for one connection.
type Options struct {
	// Handler must keep neither a request's Header nor its reply's, and finds the target in RequestURI, not in URL.
	Handler http.Handler
	Log     *slog.Logger
	// HeaderBytes bounds a request's headers. Body is the time for its body to arrive.
	// Idle is how long the connection stays open with no stream.
	HeaderBytes int
	Body, Idle  time.Duration
	// Silence is longer than the client ever leaves between two frames, unless something has stalled.
	Silence time.Duration
	// Fresh says that the client has just answered us, as in a TLS handshake.
	Fresh bool
}

// FirstWindow is how much of a body a client may send before the handler reads it, and so all that a refusal wastes.
// A larger body takes a round trip more.
const FirstWindow = 256 << 10

const (
	maxStreams = 4096
	// streamWindow is how much of one body may be on its way or unread, once the handler reads it.
	// The connection's window never runs out.
	streamWindow = 2 << 20
	connWindow   = 1 << 30
	// These are the protocol's initial values.
	initialWindow = 65535
	frameSize     = 16 << 10
	tableSize     = 4096
	// writeTimeout ends a connection whose client has stopped reading.
	writeTimeout = 30 * time.Second
)

type conn struct {
	Options
	socket  net.Conn
	reader  io.Reader
	framer  *http2.Framer
	names   names
	workers workers
	closed  chan struct{}

	// writing guards the framer's writes and the fields below it. writers counts those who hold it or wait for it.
	writing  sync.Mutex
	writers  atomic.Int32
	writer   *bufio.Writer
	encoder  *encoder
	mustSend bool
	// batching says that a writer will come back to send.
	batching bool
	deadline time.Time

	// mu guards the rest, and each stream's flow control and body. Nobody writes while holding it.
	mu      sync.Mutex
	streams map[uint32]*stream
	lastID  uint32
	leaving bool
	// idleSince is when the last stream ended.
	idleSince time.Time
	// sendWindow is the connection's, and firstWindow what the client grants each new stream.
	sendWindow, firstWindow int
	// received is what the client has sent since the connection's window was last restored.
	received   int
	restoredAt time.Time
	liveness
}

// Serve returns when the connection has ended. Reader holds what has been read from it, the client's preface first.
// Once leave is closed, the client is told to open no more streams, and the connection ends with the last one.
func Serve(socket net.Conn, reader io.Reader, leave <-chan struct{}, options Options) {
	c := &conn{
		Options:     options,
		socket:      socket,
		reader:      reader,
		names:       names{},
		closed:      make(chan struct{}),
		writer:      bufio.NewWriterSize(socket, frameSize+1024),
		encoder:     newEncoder(),
		streams:     map[uint32]*stream{},
		idleSince:   time.Now(),
		restoredAt:  time.Now(),
		sendWindow:  initialWindow,
		firstWindow: initialWindow,
		liveness:    newLiveness(options.Fresh),
	}
	c.workers = workers{next: make(chan *stream)}
	c.framer = http2.NewFramer(c.writer, bufio.NewReaderSize(listening{c}, frameSize))
	c.framer.SetReuseFrames()
	c.framer.SetMaxReadFrameSize(frameSize)
	c.framer.ReadMetaHeaders = hpack.NewDecoder(tableSize, nil)
	c.framer.MaxHeaderListSize = uint32(options.HeaderBytes)
	defer c.close()
	if !c.greet() {
		return
	}
	go c.leaveWhenDue(leave)
	var failure http2.ConnectionError
	if errors.As(c.readFrames(), &failure) {
		c.goAway(http2.ErrCode(failure))
	}
}

func (c *conn) greet() bool {
	preface := make([]byte, len(http2.ClientPreface))
	if _, err := io.ReadFull(c.reader, preface); err != nil || string(preface) != http2.ClientPreface {
		return false
	}
	_ = c.socket.SetReadDeadline(time.Time{})
	c.write(true, func() {
		_ = c.framer.WriteSettings(
			http2.Setting{ID: http2.SettingMaxConcurrentStreams, Val: maxStreams},
			http2.Setting{ID: http2.SettingInitialWindowSize, Val: FirstWindow},
			http2.Setting{ID: http2.SettingEnableConnectProtocol, Val: 1},
		)
		_ = c.framer.WriteWindowUpdate(0, connWindow-initialWindow)
	})
	return true
}

// write runs frames with the right to write. To send means to flush, which is left to the last of several writers.
// The frames' errors can be dropped, since the writer keeps the first for the flush.
func (c *conn) write(send bool, frames func()) {
	c.writers.Add(1)
	c.writing.Lock()
	defer c.writing.Unlock()
	if time.Until(c.deadline) < writeTimeout/2 {
		c.deadline = time.Now().Add(writeTimeout)
		_ = c.socket.SetWriteDeadline(c.deadline)
	}
	frames()
	c.mustSend = c.mustSend || send
	if c.writers.Add(-1) == 0 && c.mustSend {
		c.mustSend = false
		if c.writer.Flush() != nil {
			_ = c.socket.SetReadDeadline(time.Now())
		}
	}
}

// writeBatched is write for frames that other streams may be about to follow. The first writer lets every goroutine
// that is ready run, and then sends for all: one system call here, and one read in the proxy.
func (c *conn) writeBatched(frames func()) {
	first := false
	c.write(false, func() {
		frames()
		first = !c.batching
		c.batching = true
	})
	if first {
		runtime.Gosched()
		c.write(true, func() { c.batching = false })
	}
}

func (c *conn) leaveWhenDue(leave <-chan struct{}) {
	ticker := time.NewTicker(c.Idle / 10)
	defer ticker.Stop()
	for due := false; !due; {
		select {
		case <-c.closed:
			return
		case <-leave:
			due = true
		case <-ticker.C:
			c.mu.Lock()
			due = len(c.streams) == 0 && time.Since(c.idleSince) >= c.Idle
			c.mu.Unlock()
		}
	}
	c.goAway(http2.ErrCodeNo)
}

// goAway names the last stream that may have been served, so the client knows that no later one was.
func (c *conn) goAway(code http2.ErrCode) {
	c.mu.Lock()
	c.leaving = true
	last := c.lastID
	c.lingerIfDone()
	c.mu.Unlock()
	c.write(true, func() { _ = c.framer.WriteGoAway(last, code, nil) })
}

// lingerIfDone reads on for a moment. Closing with bytes unread would reset the connection, and could lose a reply.
func (c *conn) lingerIfDone() {
	if c.leaving && len(c.streams) == 0 {
		_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
	}
}

func (c *conn) close() {
	close(c.closed)
	close(c.workers.next)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.streams {
		s.abandon()
	}
}

// open starts a stream, or returns nil and the reason to reset it with.
func (c *conn) open(frame *http2.MetaHeadersFrame) (*stream, http2.ErrCode) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.leaving {
		return nil, http2.ErrCodeRefusedStream
	}
	c.lastID = frame.StreamID
	if len(c.streams) >= maxStreams {
		return nil, http2.ErrCodeRefusedStream
	}
	s := &stream{conn: c, id: frame.StreamID, window: FirstWindow, sendWindow: c.firstWindow, ended: frame.StreamEnded()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if s.readHead(frame) != nil {
		s.cancel()
		return nil, http2.ErrCodeProtocol
	}
	c.streams[s.id] = s
	return s, http2.ErrCodeNo
}

// forget is for a stream whose handler has returned. One that was reset counts against maxStreams until then.
func (c *conn) forget(s *stream) {
	s.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.streams, s.id)
	if len(c.streams) == 0 {
		c.idleSince = c.heard
		c.lingerIfDone()
	}
}
