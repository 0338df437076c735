package differential

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

const (
	frameSize     = 16 << 10
	defaultWindow = 65535
	largeWindow   = 1 << 30
)

// h2Conn is a client made of raw frames, so it sends what it is given. It is for one goroutine.
type h2Conn struct {
	net.Conn
	framer  *http2.Framer
	block   bytes.Buffer
	encoder *hpack.Encoder
	streams map[uint32]*h2Stream
	// window is the connection's, and streamWindow what a stream starts with.
	window, streamWindow int
	// goAway is what the peer said, if it has given up the connection.
	goAway string
}

type h2Stream struct {
	id uint32
	// credit is the stream's window, less the one that it started with.
	credit           int
	saw              view
	body             []byte
	continued, ended bool
	reset            bool
}

func dialHTTP2(address string) (*h2Conn, error) {
	conn, err := dial(address)
	if err != nil {
		return nil, err
	}
	c := &h2Conn{
		Conn: conn, framer: http2.NewFramer(conn, conn), streams: map[uint32]*h2Stream{},
		window: defaultWindow, streamWindow: defaultWindow,
	}
	c.encoder = hpack.NewEncoder(&c.block)
	c.framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	// Here and below, a failed write shows in the next read.
	_, _ = io.WriteString(conn, http2.ClientPreface)
	_ = c.framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: largeWindow})
	_ = c.framer.WriteWindowUpdate(0, largeWindow)
	return c, nil
}

func (c *h2Conn) open(header []field, end bool) *h2Stream {
	s := &h2Stream{id: uint32(2*len(c.streams) + 1), saw: view{}}
	c.streams[s.id] = s
	c.writeFields(s, header, end)
	return s
}

func (c *h2Conn) writeFields(s *h2Stream, all []field, end bool) {
	for _, f := range all {
		_ = c.encoder.WriteField(hpack.HeaderField{Name: string(f.Name), Value: string(f.Value)})
	}
	first := c.block.Next(frameSize)
	_ = c.framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: s.id, BlockFragment: first, EndStream: end, EndHeaders: c.block.Len() == 0,
	})
	for c.block.Len() > 0 {
		next := c.block.Next(frameSize)
		_ = c.framer.WriteContinuation(s.id, c.block.Len() == 0, next)
	}
}

// writeBody sends frames of at most size bytes, and then ends the stream.
func (c *h2Conn) writeBody(s *h2Stream, body []byte, size int, trailer []field) {
	room := func() int { return min(c.window, c.streamWindow+s.credit) }
	for len(body) > 0 {
		if !c.readUntil(s, func() bool { return room() > 0 || s.reset }) || s.reset {
			return
		}
		n := min(len(body), size, frameSize, room())
		_ = c.framer.WriteData(s.id, false, body[:n])
		body = body[n:]
		c.window -= n
		s.credit -= n
	}
	if len(trailer) > 0 {
		c.writeFields(s, trailer, true)
	} else {
		_ = c.framer.WriteData(s.id, true, nil)
	}
}

// finish returns the stream's reply.
func (c *h2Conn) finish(s *h2Stream) view {
	c.readUntil(s, func() bool { return s.ended })
	s.saw.addBody(s.body)
	return s.saw
}

// readUntil reports false if the connection is lost, which ends the stream with an error.
func (c *h2Conn) readUntil(s *h2Stream, holds func() bool) bool {
	for !holds() {
		frame, err := c.framer.ReadFrame()
		if err != nil {
			s.fail(fmt.Errorf("connection lost: %s%w", c.goAway, withoutAddresses(err)))
			return false
		}
		c.handle(frame)
	}
	return true
}

func (c *h2Conn) handle(frame http2.Frame) {
	s := c.streams[frame.Header().StreamID]
	switch f := frame.(type) {
	case *http2.SettingsFrame:
		if size, ok := f.Value(http2.SettingInitialWindowSize); ok {
			c.streamWindow = int(size)
		}
		if !f.IsAck() {
			_ = c.framer.WriteSettingsAck()
		}
	case *http2.PingFrame:
		_ = c.framer.WritePing(true, f.Data)
	case *http2.GoAwayFrame:
		c.goAway = fmt.Sprintf("GOAWAY %s, ", f.ErrCode)
	case *http2.WindowUpdateFrame:
		if s == nil {
			c.window += int(f.Increment)
		} else {
			s.credit += int(f.Increment)
		}
	case *http2.RSTStreamFrame:
		s.reset = true
		s.fail(fmt.Errorf("RST_STREAM %s", f.ErrCode))
	case *http2.MetaHeadersFrame:
		s.takeFields(f)
	case *http2.DataFrame:
		s.body = append(s.body, f.Data()...)
		s.ended = f.StreamEnded()
	}
}

func (s *h2Stream) fail(err error) {
	if !s.ended {
		s.saw.addError(err)
	}
	s.ended = true
}

func (s *h2Stream) takeFields(f *http2.MetaHeadersFrame) {
	status := f.PseudoValue("status")
	section := "trailer"
	got := view{}
	if status != "" {
		section = "header"
		got.add("status", status)
	}
	for _, one := range f.RegularFields() {
		got.addField(section, one.Name, one.Value)
	}
	if strings.HasPrefix(status, "1") {
		s.saw.addInterim(got)
	} else {
		maps.Copy(s.saw, got)
	}
	s.continued = s.continued || status == "100"
	s.ended = f.StreamEnded()
}

func lowerNames(all []field) []field {
	all = slices.Clone(all)
	for i, f := range all {
		all[i].Name = octets(strings.ToLower(string(f.Name)))
	}
	return all
}

// sendHTTP2 makes one request on a new connection.
func sendHTTP2(address, host, target string, e *exchange) view {
	c, err := dialHTTP2(address)
	if err != nil {
		return view{"error": {err.Error()}}
	}
	defer c.Close()
	header := fields(":method: "+e.method, ":scheme: http", ":authority: "+host, ":path: "+target)
	if e.body != nil && e.chunk == 0 {
		header = append(header, fields(fmt.Sprint("content-length: ", len(e.body)))...)
	}
	s := c.open(append(header, lowerNames(e.header)...), e.body == nil)
	if e.awaitsContinue {
		c.readUntil(s, func() bool { return s.continued || s.ended })
	}
	if e.body != nil && !s.ended {
		c.writeBody(s, e.body, cmp.Or(e.chunk, frameSize), lowerNames(e.trailer))
	}
	return c.finish(s)
}
