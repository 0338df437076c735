package chaos

import (
	"context"
	"math/rand/v2"
	"time"

	"tappet/e2e/chaos/history"
)

// stream is the calls of one tag. Each has its own callers, so that calls stuck behind one fault hold up no others.
type stream struct {
	tag string
	// callers is for each gateway. Each aims to begin a call every so often.
	callers int
	every   time.Duration
	// catchUp is how far behind a caller may fall and still make up for it.
	catchUp time.Duration
	work    func(*rand.Rand) time.Duration
}

func lasting(least, most time.Duration) func(*rand.Rand) time.Duration {
	return func(random *rand.Rand) time.Duration {
		return (least + time.Duration(random.Int64N(int64(most-least+1)))).Round(time.Millisecond)
	}
}

// mostlyNone makes most calls cheap, and some long enough to be caught by a fault.
func mostlyNone(random *rand.Rand) time.Duration {
	switch draw := random.IntN(100); {
	case draw == 0:
		return 400 * time.Millisecond
	case draw < 10:
		return 10 * time.Millisecond
	}
	return 0
}

// uneven makes it matter where a call waits: one worker may be free many times over before another is.
func uneven(random *rand.Rand) time.Duration {
	if random.IntN(8) == 0 {
		return lasting(500*time.Millisecond, 3*time.Second)(random)
	}
	return 30 * time.Millisecond
}

// busyStreams have most of the calls, and seldom a wait. The tags that take the most CPU have the fewest callers.
var busyStreams = []stream{
	{tag: "default", callers: 6, work: mostlyNone},
	{tag: "zonal", callers: 6, work: mostlyNone},
	{tag: "pair", callers: 6, work: mostlyNone},
	{tag: "named", callers: 6, work: mostlyNone},
	{tag: "follows", callers: 6, work: mostlyNone},
	{tag: "hosted", callers: 6, work: mostlyNone},
	{tag: "limited", callers: 2, work: lasting(10*time.Millisecond, 50*time.Millisecond)},
	{tag: "nearest", callers: 2, work: mostlyNone},
}

// startCallers aims at a rate of calls a second in the busy streams. The others go at their own pace.
func (s *system) startCallers(rate float64) (stop func()) {
	var count int
	for _, busy := range busyStreams {
		count += busy.callers * len(layout.Gateways)
	}
	every := time.Duration(float64(count) / rate * float64(time.Second))
	streams := []stream{
		{tag: crowded, callers: 3, every: 300 * time.Millisecond, work: uneven},
		{tag: beside, callers: 1, every: 300 * time.Millisecond, work: mostlyNone},
		{tag: apart, callers: 1, every: 300 * time.Millisecond, work: mostlyNone},
		{tag: metered, callers: 1, every: 200 * time.Millisecond, work: mostlyNone},
		{tag: vault, callers: 1, every: time.Second, work: lasting(100*time.Millisecond, 800*time.Millisecond)},
		{tag: "default", callers: 2, every: time.Second, work: lasting(2*time.Second, s.pace.longestCall)},
	}
	for _, busy := range busyStreams {
		busy.every = every
		busy.catchUp = 1000 * every
		streams = append(streams, busy)
	}
	s.t.Cleanup(s.calling.Wait)
	stopStreams := s.startStreams(streams...)
	return func() {
		stopStreams()
		s.calling.Wait()
		for _, c := range s.callers {
			c.Transport.CloseIdleConnections()
		}
	}
}

// startStreams returns what keeps them from making further calls.
func (s *system) startStreams(streams ...stream) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var started uint64
	for _, stream := range streams {
		for i := range stream.callers * len(s.callers) {
			started++
			random := rand.New(rand.NewPCG(*seed, started))
			s.calling.Go(func() { stream.run(ctx, s.callers[i%len(s.callers)], random) })
		}
	}
	return cancel
}

func (s stream) run(ctx context.Context, c caller, random *rand.Rand) {
	for next := time.Now(); ctx.Err() == nil; {
		next = next.Add(time.Duration(random.Int64N(int64(2*s.every + 1))))
		time.Sleep(time.Until(next))
		if s.call(c, random) != history.Served {
			// Otherwise quick failures would make up most of the count.
			time.Sleep(100 * time.Millisecond)
		}
		if time.Since(next) > s.catchUp {
			next = time.Now()
		}
	}
}

func (s stream) call(c caller, random *rand.Rand) history.Outcome {
	if s.tag == vault {
		return c.sendChain(c.number(s.tag, s.work(random), steps...))
	}
	size := 1
	if random.IntN(100) == 0 {
		size = 20000
	}
	return c.send(c.number(s.tag, s.work(random), pick(random, called()...)), size)
}
