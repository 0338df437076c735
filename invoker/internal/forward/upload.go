package forward

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/protocol/wire"
)

// uploadPatience is how long an upload may stand still once the function has given its whole reply.
const uploadPatience = 5 * time.Second

// upload is a body that another goroutine sends while the reply is awaited.
type upload struct {
	// caller is set for a stream, whose reads wait for the caller. interrupt ends the exchange.
	caller    *http.ResponseController
	interrupt func()
	// sent closes done, when nothing more will be sent.
	sent func()
	done chan struct{}

	// reading is held during a read, and guards source, which is nil once the upload has been stopped.
	reading  sync.Mutex
	source   io.Reader
	stopping sync.Once

	// moved is set by each read, and stopped once none can wait any more.
	moved, stopped atomic.Bool
	// broken is why the caller's body broke off.
	broken atomic.Pointer[error]
}

func newUpload(body Body, w http.ResponseWriter, interrupt func()) *upload {
	u := &upload{source: body.Reader(), interrupt: interrupt, done: make(chan struct{})}
	u.sent = sync.OnceFunc(func() { close(u.done) })
	if body.IsStream() {
		u.caller = http.NewResponseController(w)
		// Only net/http's server needs to be told.
		_ = u.caller.EnableFullDuplex()
		// The function's timeout bounds a stream.
		_ = u.caller.SetReadDeadline(time.Time{})
	}
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	u.reading.Lock()
	defer u.reading.Unlock()
	if u.source == nil {
		return 0, io.ErrClosedPipe
	}
	n, err := u.source.Read(p)
	u.moved.Store(true)
	if errors.Is(err, io.EOF) {
		u.stopped.Store(true)
	} else if err != nil && !u.stopped.Load() {
		// The function must not wait for the rest, nor take what it has for the whole.
		cause := ErrHungUp
		if errors.As(err, new(*http.MaxBytesError)) {
			cause = ErrOverLimit
		}
		u.broken.Store(&cause)
		u.interrupt()
	}
	return n, err
}

// stop returns when the body is no longer in use.
func (u *upload) stop() {
	u.stopping.Do(func() {
		if !u.stopped.Swap(true) && u.caller != nil {
			_ = u.caller.SetReadDeadline(longAgo)
		}
	})
	u.reading.Lock()
	defer u.reading.Unlock()
	u.source = nil
}

func (u *upload) isDone() bool {
	select {
	case <-u.done:
		return true
	default:
		return false
	}
}

// awaitUpload holds back the end of a reply while the function goes on reading, as one may that has said 202.
// A proxy would take that end as leave to drop the rest. In gRPC that is what it means.
func (e *exchange) awaitUpload(response *http.Response) {
	u := e.upload
	if u == nil || u.isDone() || response.StatusCode >= http.StatusBadRequest || wire.IsGRPC(response.Header) {
		return
	}
	timeout := time.After(time.Until(e.deadline))
	u.moved.Store(true)
	for u.moved.Swap(false) {
		select {
		case <-u.done:
			return
		case <-timeout:
			return
		case <-time.After(uploadPatience):
		}
	}
}
