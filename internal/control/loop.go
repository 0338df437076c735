package control

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/control/rollout"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
	"tappet/xds"
)

// loop owns the state. Other goroutines post events to it, and read the snapshots that it publishes.
type loop struct {
	state    *state
	snapshot atomic.Pointer[snapshot.Snapshot]
	// replaced and desiredChanged are the channels of the published snapshot.
	replaced, desiredChanged chan struct{}

	// mu guards only the queue, so posting never waits for the loop.
	mu             sync.Mutex
	queue          []func(*state)
	queueIsUrgent  bool
	proxiesChanged atomic.Bool
	wake           chan struct{}
}

func newLoop(options Options) *loop {
	l := &loop{
		state:          newState(options),
		replaced:       make(chan struct{}),
		desiredChanged: make(chan struct{}),
		wake:           make(chan struct{}, 1),
	}
	l.snapshot.Store(&snapshot.Snapshot{Address: options.Address, Replaced: l.replaced, DesiredChanged: l.desiredChanged})
	return l
}

// run returns when ctx ends. Events that arrive during one pass make up the next, so a burst costs few passes.
func (l *loop) run(ctx context.Context, proxies *xds.Server, rolledOut func(*rollout.Generation, time.Duration)) {
	services := newServiceWatches(l.state.options, l.post)
	defer services.stop()
	ticker := time.NewTicker(roster.RefreshEvery)
	defer ticker.Stop()
	for {
		ticked := false
		select {
		case <-l.wake:
		case <-ticker.C:
			ticked = true
		case <-ctx.Done():
			return
		}
		began := time.Now()
		for _, event := range l.takeQueue(ticked) {
			event(l.state)
		}
		if l.proxiesChanged.Swap(false) {
			l.state.roster.SetProxies(proxies.Proxies())
		}
		previous := l.Snapshot()
		next := l.state.reconcile(time.Now())
		// When ctx ends, so do the streams from peers. What follows from that must not reach the proxies.
		if ctx.Err() != nil {
			return
		}
		l.publish(previous, next)
		configure(proxies, previous, next, l.state.composed)
		logDisagreement(l.state.options.Log, previous.Disagreement, next.Disagreement)
		services.watch(ctx, l.state.services, next.Target == nil)
		if next.Rollout.Completed != previous.Rollout.Completed {
			rolledOut(next.Rollout.Completed, next.Rollout.Took)
		}
		if pause := debounce(time.Since(began), len(next.Roster.Members)+len(next.Roster.Proxies)); pause > 0 {
			backoff.Sleep(ctx, pause)
		}
	}
}

// debounce returns the pause after work that goes through every member. In a large fleet, joins and acks would
// otherwise keep that work running without a break, and starve the streams until their links time out.
func debounce(took time.Duration, members int) time.Duration {
	const largeFleet, pausePerWork = 500, 3
	if members < largeFleet {
		return 0
	}
	return min(pausePerWork*took, roster.RefreshEvery)
}

// takeQueue leaves lazy events for the next tick, unless an urgent one must follow them.
func (l *loop) takeQueue(ticked bool) []func(*state) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !ticked && !l.queueIsUrgent {
		return nil
	}
	queue := l.queue
	l.queue = nil
	l.queueIsUrgent = false
	return queue
}

func (l *loop) publish(previous, next *snapshot.Snapshot) {
	// Waiters are woken only once they can find the new snapshot.
	defer close(l.replaced)
	l.replaced = make(chan struct{})
	if desiredMayDiffer(previous, next) {
		defer close(l.desiredChanged)
		l.desiredChanged = make(chan struct{})
	}
	next.Replaced = l.replaced
	next.DesiredChanged = l.desiredChanged
	l.snapshot.Store(next)
}

// desiredMayDiffer is false if members have nothing to do but note a new generation's id. They then hear of it with
// their next heartbeat. Otherwise each of thousands of joins would cost a message to every member, and its ack.
func desiredMayDiffer(previous, next *snapshot.Snapshot) bool {
	return next.Rollout.ConcernsMembersSince(&previous.Rollout) ||
		next.Doubted != previous.Doubted ||
		next.Keyring.ID != previous.Keyring.ID ||
		next.Allocation() != previous.Allocation() ||
		!maps.EqualFunc(next.Profiles, previous.Profiles, spec.Profile.Equal)
}

// configure tells the xDS server what has changed for the proxies.
func configure(proxies *xds.Server, previous, next *snapshot.Snapshot, composed *roster.Composition) {
	if next.TopologyRevision != previous.TopologyRevision {
		proxies.SetHealth(composed.Health)
	}
	if reachable := next.Rollout.Reachable; !slices.Equal(reachable, previous.Rollout.Reachable) {
		var configs []*xds.Config
		for _, g := range reachable {
			configs = append(configs, g.Config)
		}
		proxies.KeepWalksOf(configs...)
	}
	if g := next.Rollout.ForControllers; g != previous.Rollout.ForControllers {
		proxies.ServeControllers(g.Config)
	}
	if g := next.Rollout.ForGateways; g != previous.Rollout.ForGateways {
		proxies.ServeGateways(g.Config)
	}
	if g := next.Rollout.Settled; g != previous.Rollout.Settled {
		proxies.Settled(g.Config)
	}
}

// Snapshot returns the latest.
func (l *loop) Snapshot() *snapshot.Snapshot { return l.snapshot.Load() }

// await returns the first snapshot that satisfies done, or the last one with an error when ctx ends.
func (l *loop) await(ctx context.Context, done func(*snapshot.Snapshot) bool) (*snapshot.Snapshot, error) {
	for {
		latest := l.Snapshot()
		if done(latest) {
			return latest, nil
		}
		select {
		case <-latest.Replaced:
		case <-ctx.Done():
			return latest, ctx.Err()
		}
	}
}

// post has the loop run the event, after those that were posted before it.
func (l *loop) post(event func(*state)) {
	l.mu.Lock()
	l.queue = append(l.queue, event)
	l.queueIsUrgent = true
	l.mu.Unlock()
	l.wakeUp()
}

func (l *loop) postLazily(event func(*state)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = append(l.queue, event)
}

// postAndWait returns once the published snapshot shows the event, or when ctx ends.
func (l *loop) postAndWait(ctx context.Context, event func(*state)) error {
	published := make(chan (<-chan struct{}), 1)
	l.post(func(s *state) {
		event(s)
		published <- l.replaced
	})
	select {
	case replaced := <-published:
		select {
		case <-replaced:
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (l *loop) wakeUp() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// UpdateRoster implements server.Loop.
func (l *loop) UpdateRoster(change func(*roster.Roster)) { l.post(func(s *state) { change(s.roster) }) }

// UpdateRosterLazily implements server.Loop.
func (l *loop) UpdateRosterLazily(change func(*roster.Roster)) {
	l.postLazily(func(s *state) { change(s.roster) })
}

// ProxiesChanged implements server.Loop.
func (l *loop) ProxiesChanged() {
	l.proxiesChanged.Store(true)
	l.wakeUp()
}
