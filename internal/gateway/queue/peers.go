package queue

import (
	"maps"
	"sync"
	"time"

	"tappet/internal/util/backoff"
)

const (
	beatEvery = time.Second
	// deadAfter is how long a process may be silent, while this one hears itself, before its claims are given up.
	deadAfter = 15 * time.Second
	// leaveToOwner spares the gateways that share a store from racing for every call.
	leaveToOwner = 2 * time.Second
)

// peers knows which of the processes that share the store are alive.
type peers struct {
	mu        sync.Mutex
	lastHeard map[string]time.Time
	// hearingSince is when this process's own beats last began to come back without a break.
	hearingSince time.Time
}

func (p *peers) heard(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lastHeard == nil {
		p.lastHeard = map[string]time.Time{}
	}
	p.lastHeard[owner] = time.Now()
}

// beat returns when the queue is closed.
func (q *Queue) beat() {
	p := &q.peers
	for q.store.IsShared() {
		q.store.Beat(q.owner)
		if !backoff.Sleep(q.ctx, beatEvery) {
			return
		}
		p.mu.Lock()
		if p.hearingSince.IsZero() || time.Since(p.lastHeard[q.owner]) > 3*beatEvery {
			p.hearingSince = time.Now()
		}
		maps.DeleteFunc(p.lastHeard, func(_ string, at time.Time) bool { return time.Since(at) > deadAfter })
		p.mu.Unlock()
	}
}

// isDead is true at once of any other process that had an embedded store, since that has one user at a time.
func (q *Queue) isDead(owner string) bool {
	if owner == q.owner || !q.store.IsShared() {
		return owner != q.owner
	}
	p := &q.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	_, isHeard := p.lastHeard[owner]
	hearsItself := time.Since(p.lastHeard[q.owner]) < 3*beatEvery
	return !isHeard && hearsItself && !p.hearingSince.IsZero() && time.Since(p.hearingSince) > deadAfter
}

func (q *Queue) takeOverAfter(owner string) time.Duration {
	if owner == q.owner || q.options.Store.URL == "" {
		return 0
	}
	return leaveToOwner
}
