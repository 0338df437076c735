package http2

import (
	"errors"
	"math"
	"net/http"

	"golang.org/x/net/http2"
)

// readFrames returns when the connection has failed or ended.
func (c *conn) readFrames() error {
	for {
		frame, err := c.framer.ReadFrame()
		if err == nil {
			err = c.take(frame)
		}
		if ofStream, ok := errors.AsType[http2.StreamError](err); ok {
			c.cancel(ofStream.StreamID)
			c.write(true, func() { _ = c.framer.WriteRSTStream(ofStream.StreamID, ofStream.Code) })
		} else if err != nil {
			return err
		}
	}
}

func (c *conn) take(frame http2.Frame) error {
	switch f := frame.(type) {
	case *http2.MetaHeadersFrame:
		return c.takeHeaders(f)
	case *http2.DataFrame:
		return c.takeData(f)
	case *http2.RSTStreamFrame:
		c.cancel(f.StreamID)
	case *http2.WindowUpdateFrame:
		return c.takeWindow(f)
	case *http2.SettingsFrame:
		return c.takeSettings(f)
	case *http2.PingFrame:
		c.takePing(f)
	case *http2.PushPromiseFrame:
		return http2.ConnectionError(http2.ErrCodeProtocol)
	}
	return nil
}

func (c *conn) cancel(id uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.streams[id]; s != nil {
		s.abandon()
	}
}

func (c *conn) takeHeaders(f *http2.MetaHeadersFrame) error {
	if f.StreamID%2 == 0 {
		return http2.ConnectionError(http2.ErrCodeProtocol)
	}
	// Only this goroutine changes lastID.
	if f.StreamID <= c.lastID {
		return c.takeTrailers(f)
	}
	s, code := c.open(f)
	if s == nil {
		return http2.StreamError{StreamID: f.StreamID, Code: code}
	}
	c.workers.serve(s)
	return nil
}

func (c *conn) takeTrailers(f *http2.MetaHeadersFrame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.streams[f.StreamID]
	if s == nil {
		return nil
	}
	if s.ended || !f.StreamEnded() || f.Truncated {
		return http2.StreamError{StreamID: f.StreamID, Code: http2.ErrCodeProtocol}
	}
	s.trailer = c.names.fill(http.Header{}, f.RegularFields())
	s.ended = true
	signal(s.readable)
	return nil
}

func (c *conn) takeData(f *http2.DataFrame) (err error) {
	c.mu.Lock()
	// A stream that was answered early is gone, and the rest of its body is dropped.
	if s := c.streams[f.StreamID]; s != nil {
		err = s.takeData(f)
	}
	c.received += int(f.Length)
	restored := 0
	// On a slow link the client's ping waits behind the bodies that it has sent, refused ones too.
	// Unless it gets some frame meanwhile, it takes us for frozen and ends every call on the connection.
	if c.received >= connWindow/2 || c.heard.Sub(c.restoredAt) >= c.Silence/4 {
		restored = c.received
		c.received = 0
		c.restoredAt = c.heard
	}
	c.mu.Unlock()
	c.restoreWindow(0, restored)
	return err
}

func (c *conn) restoreWindow(id uint32, size int) {
	if size > 0 {
		c.write(true, func() { _ = c.framer.WriteWindowUpdate(id, uint32(size)) })
	}
}

func (c *conn) takeWindow(f *http2.WindowUpdateFrame) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, window := c.streams[f.StreamID], &c.sendWindow
	switch {
	case s != nil:
		window = &s.sendWindow
		signal(s.writable)
	case f.StreamID != 0:
		return nil
	case c.sendWindow <= 0:
		for _, s := range c.streams {
			signal(s.writable)
		}
	}
	if int64(*window)+int64(f.Increment) > math.MaxInt32 {
		return http2.ConnectionError(http2.ErrCodeFlowControl)
	}
	*window += int(f.Increment)
	return nil
}

// takeSettings leaves the frame size at the protocol's least, which every client takes.
func (c *conn) takeSettings(f *http2.SettingsFrame) error {
	if f.IsAck() {
		return nil
	}
	if err := f.ForeachSetting(http2.Setting.Valid); err != nil {
		return err
	}
	if window, isSet := f.Value(http2.SettingInitialWindowSize); isSet {
		c.mu.Lock()
		for _, s := range c.streams {
			s.sendWindow += int(window) - c.firstWindow
			signal(s.writable)
		}
		c.firstWindow = int(window)
		c.mu.Unlock()
	}
	c.write(true, func() {
		if size, isSet := f.Value(http2.SettingHeaderTableSize); isSet {
			c.encoder.SetMaxDynamicTableSizeLimit(min(size, tableSize))
		}
		_ = c.framer.WriteSettingsAck()
	})
	return nil
}

// signal wakes the goroutine that waits on a channel with a buffer of one. The channel is nil if none ever has.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
