package pool

import (
	"context"
	"slices"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

// Lease is one call's hold on a function. Only that call's goroutine uses it.
type Lease struct {
	// Definition is the version that the call runs.
	Definition *spec.Function

	function *function
	instance *instance
	// wake gets a value when a waiting lease has been given an instance or a refusal.
	wake    chan struct{}
	refusal wire.Reason
	// connected is zero until the call may have been sent.
	connected time.Time
}

// Reserve fills in lease, or says why the function has no room. It does not block. A lease must be released.
func (p *Pool) Reserve(name string, ask Ask, lease *Lease) wire.Reason {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reserve(name, ask, lease)
}

func (f *function) ejected() bool { return f.failuresInARow > 0 && time.Now().Before(f.ejectedUntil) }

// Foresee says what Reserve would, but takes no room and starts or stops no instance.
func (p *Pool) Foresee(name string, ask Ask) wire.Reason {
	p.mu.Lock()
	defer p.mu.Unlock()
	f, reason := p.available(name)
	if reason != "" || f.hasPlace() {
		return reason
	}
	now := time.Now()
	if reason := f.weigh(ask, now); reason != "" {
		return reason
	}
	if reason := f.mayGrow(now); reason != "" {
		return reason
	}
	_, reason = p.victimsFor(f.roomWith(f.cpuFor(f.size())))
	return reason
}

// available returns the function, or says why it takes no call even if an instance is free.
func (p *Pool) available(name string) (*function, wire.Reason) {
	switch f := p.current[name]; {
	case f == nil:
		return nil, wire.NoFunction
	case f.ejected():
		return nil, wire.Ejected
	case p.scarce.standsInTheWayOf(f):
		return nil, wire.NoMemory
	default:
		return f, ""
	}
}

func (p *Pool) reserve(name string, ask Ask, lease *Lease) wire.Reason {
	f, reason := p.available(name)
	if reason != "" {
		return reason
	}
	if !f.hasPlace() {
		now := time.Now()
		if reason := f.weigh(ask, now); reason != "" {
			return reason
		}
		if reason := f.plan(now); reason != "" {
			return reason
		}
	}
	f.reserved++
	*lease = Lease{Definition: f.definition, function: f}
	if len(f.waiting) > 0 || !f.assign(lease) {
		f.settle()
	}
	return ""
}

// Connect returns a connection to an instance, waiting for one to start if need be, or says why there is none.
// Nothing has been sent either way.
func (l *Lease) Connect(ctx context.Context, http2 bool) (*forward.Conn, wire.Reason, error) {
	// An instance may have died unnoticed. One that dies as soon as it starts is not tried for ever.
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if reason, err := l.await(ctx); reason != "" {
			return nil, reason, err
		}
		conn, err := l.instance.Target().Connect(ctx, http2)
		if err == nil {
			l.connected = time.Now()
			return conn, "", nil
		}
		if ctx.Err() != nil {
			return nil, wire.WaitedOut, err
		}
		if l.instance.Done() == nil {
			l.function.pool.mu.Lock()
			defer l.function.pool.mu.Unlock()
			l.function.unreachable = &unreachable{err, l.instance.Target(), time.Now()}
			return nil, wire.Unreachable, err
		}
		l.abandon(err, attempt == attempts)
		if attempt == attempts {
			return nil, wire.StartFailed, err
		}
	}
}

func (l *Lease) await(ctx context.Context) (wire.Reason, error) {
	if l.instance != nil {
		return "", nil
	}
	f := l.function
	f.pool.mu.Lock()
	l.wake = make(chan struct{}, 1)
	f.waiting = append(f.waiting, l)
	f.settle()
	f.pool.mu.Unlock()
	select {
	case <-l.wake:
	case <-ctx.Done():
	}
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	if ctx.Err() != nil {
		f.waiting = slices.DeleteFunc(f.waiting, func(other *Lease) bool { return other == l })
		return wire.WaitedOut, ctx.Err()
	}
	return l.refusal, f.startErr
}

// abandon gives up an instance that takes no connections. It is stopped once its other calls have ended.
func (l *Lease) abandon(err error, giveUp bool) {
	f := l.function
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	l.instance.busy--
	f.retire(l.instance)
	l.instance = nil
	if giveUp {
		f.startFailed(err)
	}
	f.settle()
}

// Outcome is what a call showed of its function's health.
type Outcome int

// Failed counts toward ejection, and Succeeded resets that count.
const (
	// Unknown is for a call that was refused or abandoned.
	Unknown Outcome = iota
	Succeeded
	Failed
)

// Revision is the one that the call runs.
func (l *Lease) Revision() string { return l.function.id.Revision }

// Unused says that nothing was sent on the connection after all.
func (l *Lease) Unused() { l.connected = time.Time{} }

// Release ends the lease.
func (l *Lease) Release(outcome Outcome) {
	f := l.function
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	now := time.Now()
	f.reserved--
	if i := l.instance; i != nil {
		i.busy--
		i.idleSince = now
		l.judge(outcome, now)
		if i.retiring {
			f.retire(i)
		}
	}
	if outcome != Unknown {
		f.unreachable = nil
	}
	switch outcome {
	case Succeeded:
		f.failuresInARow = 0
		f.backoff.Reset()
		if !l.connected.IsZero() {
			f.times.Duration.Add(now.Sub(l.connected))
		}
	case Failed:
		// The count stays, so that one more failure after the pause ejects the function again.
		f.failuresInARow++
		if f.definition.EjectAfter > 0 && f.failuresInARow >= f.definition.EjectAfter {
			f.ejectedUntil = now.Add(f.definition.EjectFor)
		}
	}
	f.settle()
}

// Ended waits briefly for the lease's instance to end, and says why it did, or returns "".
func (l *Lease) Ended() string {
	if l.instance.Done() == nil {
		return ""
	}
	maxWait := 200 * time.Millisecond
	if slow, ok := l.instance.Instance.(SlowToEnd); ok {
		maxWait = slow.EndsWithin()
	}
	select {
	case <-l.instance.Done():
		return l.instance.Outcome()
	case <-time.After(maxWait):
		return ""
	}
}
