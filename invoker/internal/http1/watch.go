package http1

import (
	"errors"
	"os"
	"sync"
	"time"
)

// watchAfter is how late a hang-up may be noticed. A call that ends sooner is spared a goroutine and a read.
const watchAfter = 20 * time.Millisecond

var longAgo = time.Unix(1, 0)

// watch notices a caller that hangs up while its request is being served.
// Only the connection's goroutine starts and stops it.
type watch struct {
	conn    *conn
	timer   *time.Timer
	started bool
	ended   chan struct{}

	// mu serializes the changes of the connection's read deadline.
	mu      sync.Mutex
	stopped bool
}

func (w *watch) start() {
	w.started = true
	w.stopped = false
	if w.timer != nil {
		w.timer.Reset(watchAfter)
		return
	}
	w.ended = make(chan struct{})
	w.timer = time.AfterFunc(watchAfter, w.run)
}

func (w *watch) run() {
	w.mu.Lock()
	if !w.stopped {
		_ = w.conn.SetReadDeadline(time.Time{})
	}
	w.mu.Unlock()
	if _, err := w.conn.reader.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		w.conn.hangUp()
	}
	w.ended <- struct{}{}
}

func (w *watch) stop() {
	running := w.started && !w.timer.Stop()
	w.started = false
	if !running {
		return
	}
	w.mu.Lock()
	w.stopped = true
	_ = w.conn.SetReadDeadline(longAgo)
	w.mu.Unlock()
	<-w.ended
}
