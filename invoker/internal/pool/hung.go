package pool

import (
	"context"
	"slices"
	"time"
)

// An instance that takes several calls at once may have one slow call, or may have stopped answering. Two tests tell
// these apart, and neither sends it a request, which would run the function:
//
//   - After a call that it did not finish, it must close an empty connection. A stopped process, a blocked event loop
//     and a server whose threads are all stuck do not. New calls wait for the verdict.
//   - It must not let calls time out one after another with none finished in between, as deadlocked handlers do.
//
// One that fails is retired, not killed, so its other calls may still finish.
const (
	knockPatience = 2 * time.Second
	maxStrikes    = 3
	// busyFactor stretches both limits while the machine is busy. It is finite, since a hung instance may be the cause.
	busyFactor = 4
)

// responsiveness is what an instance's calls have shown. The pool's mutex guards it.
type responsiveness struct {
	// answered is when it last finished a call, and struck when a timeout last counted toward strikes.
	answered, struck time.Time
	strikes          float64
	// suspect keeps new calls from it during a knock.
	suspect bool
}

// weight is how much of an instance's slowness is held against it now.
func (p *Pool) weight() float64 {
	if p.options.Busy != nil && p.options.Busy() {
		return 1.0 / busyFactor
	}
	return 1
}

// judge takes note of how a call that was sent to an instance ended.
func (l *Lease) judge(outcome Outcome, now time.Time) {
	i := l.instance
	if l.connected.IsZero() || i.Done() == nil {
		return
	}
	timedOut := outcome == Failed && now.Sub(l.connected) >= l.Definition.Timeout
	if outcome != Unknown && !timedOut {
		i.answered = now
		i.strikes = 0
		return
	}
	// Calls that were under way together count once.
	if timedOut && !l.connected.Before(i.struck) && !i.answered.After(l.connected) {
		i.struck = now
		i.strikes += l.function.pool.weight()
	}
	switch {
	case i.retiring || i.dropped:
	case l.Definition.CallsAtOnce() == 1:
		// It may still be busy with this call.
		i.retiring = true
	case i.strikes >= maxStrikes:
		i.replace("its calls keep timing out")
	case !i.suspect:
		i.suspect = true
		l.function.pool.tasks.Go(func() { i.examine(now) })
	}
}

func (i *instance) replace(why string) {
	f := i.function
	f.pool.options.Log.Warn("replacing an instance that has stopped answering",
		"function", f.id.Name, "id", f.id, "reason", why)
	f.retire(i)
}

func (i *instance) examine(since time.Time) {
	f := i.function
	alive := i.knock(since)
	defer f.pool.options.RoomChanged()
	f.pool.mu.Lock()
	defer f.pool.mu.Unlock()
	i.suspect = false
	if !alive && slices.Contains(f.instances, i) {
		i.replace("it takes no new connection")
	}
	f.settle()
}

// knock reports whether the instance closes an empty connection in time, or finishes a call meanwhile.
func (i *instance) knock(since time.Time) bool {
	p := i.function.pool
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	noticed := make(chan struct{})
	p.tasks.Go(func() {
		defer close(noticed)
		i.closesEmptyConnection(ctx)
	})
	// Counting ticks leaves out any time for which the invoker itself did not run.
	const tick = 50 * time.Millisecond
	for waited := time.Duration(0); waited < knockPatience; waited += time.Duration(p.weight() * float64(tick)) {
		select {
		case <-noticed:
			return true
		case <-time.After(tick):
		}
		p.mu.Lock()
		answered := i.answered.After(since)
		p.mu.Unlock()
		if answered {
			return true
		}
	}
	return false
}

// closesEmptyConnection blocks until it has, or ctx ends. An instance that refuses the connection is left to Connect.
func (i *instance) closesEmptyConnection(ctx context.Context) {
	conn, err := i.Target().Dial(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if half, can := conn.(interface{ CloseWrite() error }); can && half.CloseWrite() == nil {
		_, _ = conn.Read(make([]byte, 1))
	}
}
