package discovery

import (
	"context"
	"sync"
)

// Static is a Source that is told its topology, as from a file. The zero Static has none yet.
type Static struct {
	mu       sync.Mutex
	topology *Topology
	watchers map[*func(Topology)]bool
}

// Set replaces the topology, and returns when every watcher has it.
func (s *Static) Set(topology Topology) {
	s.mu.Lock()
	defer s.mu.Unlock()
	topology = topology.Sorted()
	s.topology = &topology
	for publish := range s.watchers {
		(*publish)(topology)
	}
}

// Watch implements Source.
func (s *Static) Watch(ctx context.Context, publish func(Topology)) {
	s.mu.Lock()
	if s.watchers == nil {
		s.watchers = map[*func(Topology)]bool{}
	}
	s.watchers[&publish] = true
	if s.topology != nil {
		publish(*s.topology)
	}
	s.mu.Unlock()
	<-ctx.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watchers, &publish)
}
