package http2

import (
	"encoding/binary"
	"time"

	"golang.org/x/net/http2"
)

// liveness tracks whether the client is known to be there still. A gap in what it sends raises a doubt:
// we, it or the network have stalled, and what we now read may be something that it has given up on.
// The answer to a ping settles the doubt, since any reset comes before it.
type liveness struct {
	heard time.Time
	// doubts counts them, asked is the last that a ping was sent for, and settled the last that was answered.
	doubts, asked, settled uint64
	// answered is closed and replaced at each answer.
	answered chan struct{}
}

// newLiveness doubts a connection that may have lain in the kernel's queue.
func newLiveness(fresh bool) liveness {
	l := liveness{heard: time.Now(), answered: make(chan struct{})}
	if !fresh {
		l.doubts++
	}
	return l
}

// listening reads from the connection, and notes the gaps.
type listening struct{ *conn }

func (l listening) Read(p []byte) (int, error) {
	n, err := l.reader.Read(p)
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.heard) > l.Silence {
		l.doubts++
	}
	l.heard = now
	return n, err
}

func (c *conn) takePing(f *http2.PingFrame) {
	if !f.IsAck() {
		c.write(true, func() { _ = c.framer.WritePing(true, f.Data) })
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.settled = max(c.settled, min(binary.BigEndian.Uint64(f.Data[:]), c.asked))
	close(c.answered)
	c.answered = make(chan struct{})
}

// Asker is an http.ResponseWriter of this package.
type Asker interface {
	// StillWanted reports whether the client still waits for this request.
	// It asks only if there is a doubt, and takes no answer within the timeout for a no.
	StillWanted(timeout time.Duration) bool
}

func (s *stream) StillWanted(timeout time.Duration) bool {
	var expired <-chan time.Time
	for answered := s.conn.ask(); answered != nil; answered = s.conn.ask() {
		if expired == nil {
			expired = time.After(timeout)
		}
		select {
		case <-answered:
		case <-s.ctx.Done():
			return false
		case <-expired:
			return false
		}
	}
	return s.ctx.Err() == nil
}

// ask returns nil if there is no doubt. Otherwise it sees that a ping is on its way.
func (c *conn) ask() (answered <-chan struct{}) {
	c.mu.Lock()
	if time.Since(c.heard) > c.Silence {
		c.doubts++
		c.heard = time.Now()
	}
	doubt := c.doubts
	mustAsk := c.asked < doubt
	c.asked = doubt
	if c.settled < doubt {
		answered = c.answered
	}
	c.mu.Unlock()
	if mustAsk {
		var data [8]byte
		binary.BigEndian.PutUint64(data[:], doubt)
		c.write(true, func() { _ = c.framer.WritePing(false, data) })
	}
	return answered
}
