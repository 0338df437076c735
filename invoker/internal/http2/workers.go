package http2

import "sync/atomic"

// workers keeps a few goroutines between streams, since a new one would have to grow its stack again.
type workers struct {
	// next is closed with the connection.
	next chan *stream
	idle atomic.Int32
}

func (w *workers) serve(s *stream) {
	select {
	case w.next <- s:
	default:
		go w.work(s)
	}
}

func (w *workers) work(s *stream) {
	const mostIdle = 32
	for s != nil {
		s.serve()
		s = nil
		if w.idle.Add(1) <= mostIdle {
			s = <-w.next
		}
		w.idle.Add(-1)
	}
}
