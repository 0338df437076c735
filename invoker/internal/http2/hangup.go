package http2

// Watcher is an http.ResponseWriter of this package. It does what context.AfterFunc would on the request's context,
// without the four allocations.
type Watcher interface {
	// OnHangUp runs f in a goroutine of its own if the client gives up the request. It replaces any earlier f.
	OnHangUp(f func())
	// StopWatching reports whether it has kept f from running.
	StopWatching() bool
}

func (s *stream) OnHangUp(f func()) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.hungUp = f
	if s.ctx.Err() != nil {
		s.abandon()
	}
}

func (s *stream) StopWatching() bool {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	stopped := s.hungUp != nil
	s.hungUp = nil
	return stopped
}

// abandon is for a stream that the client has reset or lost. It needs the connection's mu.
func (s *stream) abandon() {
	s.cancel()
	if s.hungUp != nil {
		go s.hungUp()
		s.hungUp = nil
	}
}
