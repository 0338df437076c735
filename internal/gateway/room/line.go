package room

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"tappet/internal/protocol/wire"
)

const (
	// orderPatience is how long a granted slot stays empty while a place that the policy prefers has yet to answer.
	orderPatience = 100 * time.Millisecond
	// tick is how often a line looks at what depends on time alone.
	tick = 50 * time.Millisecond
)

// line is the calls that have one need. It exists while there are any. The room's mutex guards it.
type line struct {
	room  *Room
	need  need
	queue *queue
	// calls are oldest first. marked has those among them that do not fit every place.
	calls, marked []*call
	places        []*place
	// soon is the plan's, unless no worker has an instance to wait for.
	soon  bool
	timer *time.Timer
}

func newLine(room *Room, first *call, q *queue) *line {
	l := &line{room: room, need: first.need, queue: q, soon: q.Soon}
	for _, p := range q.Places {
		l.places = append(l.places, &place{Place: p, window: 1})
	}
	// Places of one rank are shuffled, so that none is always the first to be asked.
	rand.Shuffle(len(l.places), func(i, j int) { l.places[i], l.places[j] = l.places[j], l.places[i] })
	slices.SortStableFunc(l.places, func(a, b *place) int { return cmp.Compare(a.Rank, b.Rank) })
	l.timer = time.AfterFunc(tick, func() {
		l.update(func() { l.timer.Reset(tick) })
	})
	return l
}

// update makes a change from another goroutine, unless the line has closed.
func (l *line) update(change func()) {
	l.room.mu.Lock()
	defer l.room.mu.Unlock()
	if len(l.calls) > 0 {
		change()
		l.settle()
	}
}

func (l *line) add(c *call) {
	at := len(l.calls)
	for at > 0 && c.began.Before(l.calls[at-1].began) {
		at--
	}
	l.calls = slices.Insert(l.calls, at, c)
	if c.marks != nil {
		l.marked = append(l.marked, c)
	}
	l.count(c, 1)
}

func (l *line) dismiss(c *call, v verdict) {
	if at := slices.Index(l.calls, c); at == 0 {
		l.calls[0] = nil
		l.calls = l.calls[1:]
	} else {
		l.calls = slices.Delete(l.calls, at, at+1)
	}
	l.marked = slices.DeleteFunc(l.marked, func(other *call) bool { return other == c })
	l.count(c, -1)
	c.verdict = v
	close(c.decided)
}

func (l *line) count(c *call, sign int) {
	l.queue.calls += sign
	l.room.calls += sign
	l.room.bytes += int64(sign) * c.footprint()
}

// limitFor is how long the call stays before outOfTime decides.
// Direct workers take no tickets, so with those a call tries the whole walk again, at doubling intervals.
func (l *line) limitFor(c *call) time.Duration {
	age := c.arrived.Sub(c.began)
	left := max(l.queue.Wait-age, leastWait)
	if l.queue.Direct {
		return min(left, max(age, 250*time.Millisecond))
	}
	return left
}

func (l *line) outOfTime(c *call) verdict {
	if l.queue.Direct && time.Since(c.began) < l.queue.Wait {
		return verdict{outcome: replanned}
	}
	return c.failure(waitedOut, fmt.Sprintf("; it waited for %s in the gateway's waiting room", l.queue.Wait))
}

// settle must follow any change.
func (l *line) settle() {
	now := time.Now()
	l.enlistStandIns()
	l.useGrants(now)
	l.turnAwayHopeless()
	if len(l.calls) == 0 {
		l.close()
		return
	}
	for _, p := range l.places {
		l.sendTickets(p, now)
	}
	if l.allFull() {
		l.room.noteFull(l.queue, l.need.tag, l.fullUnderAnyRule(), now)
	}
}

func (l *line) close() {
	for _, p := range l.places {
		p.withdraw()
	}
	l.timer.Stop()
	delete(l.room.lines, l.need)
}

// enlistStandIns counts a stand-in's places only while the controller that it stands for is out of reach.
func (l *line) enlistStandIns() {
	var away map[string]bool
	for _, p := range l.places {
		if p.StandsInFor == "" {
			continue
		}
		isAway, known := away[p.StandsInFor]
		if !known {
			isAway = l.isAway(p.StandsInFor)
			if away == nil {
				away = map[string]bool{}
			}
			away[p.StandsInFor] = isAway
		}
		if p.benched = !isAway; p.benched {
			p.withdraw()
		}
	}
}

func (l *line) isAway(controller string) bool {
	return l.room.options.Silent(controller) || slices.ContainsFunc(l.places, func(p *place) bool {
		return p.First.Address == controller && p.state == wire.NotReached
	})
}

// useGrants gives each reserved slot to the oldest call that fits it, in the policy's order.
func (l *line) useGrants(now time.Time) {
	// undecided counts the places of a better rank that may be about to grant a slot, and level those of this rank.
	undecided, level, rank := 0, 0, 0
	for _, p := range l.places {
		if p.Rank != rank {
			undecided += level
			level = 0
			rank = p.Rank
		}
		for t := p.granted(); t != nil; t = p.granted() {
			if len(l.calls) <= undecided && now.Sub(t.granted) < orderPatience {
				break
			}
			p.remove(t)
			if c := l.nthThatFits(p, 0); c != nil {
				l.dismiss(c, verdict{outcome: placed, place: p.Place, ticket: t.id})
				l.soon = l.queue.Soon
			} else {
				t.cancel()
			}
		}
		if !p.benched && p.state == unanswered && (len(p.tickets) == 0 || now.Sub(p.askedAt) < orderPatience) {
			level++
		}
	}
}

func (l *line) nthThatFits(p *place, n int) *call {
	for _, c := range l.calls {
		if c.fits(p) {
			if n--; n < 0 {
				return c
			}
		}
	}
	return nil
}

// turnAwayHopeless fails the calls that have no worker to wait for. A call waits for room, but not for a rule to hold.
func (l *line) turnAwayHopeless() {
	suspects := l.marked
	if !slices.ContainsFunc(l.places, (*place).hopeful) {
		suspects = l.calls
	}
	for _, c := range slices.Clone(suspects) {
		if slices.ContainsFunc(l.places, func(p *place) bool { return p.hopeful() && c.fits(p) }) {
			continue
		}
		if l.soon {
			// No worker has an instance to wait for, so any may start one.
			l.soon = false
			for _, p := range l.places {
				p.withdraw()
			}
			l.turnAwayHopeless()
			return
		}
		if at := slices.IndexFunc(l.places, func(p *place) bool { return p.why != "" }); at >= 0 && c.why == "" {
			c.why = l.places[at].why
		}
		l.dismiss(c, c.failure(refused, ""))
	}
}

// allFull reports whether the first round would be in vain for every function. Any slot that comes free goes to a
// ticket.
func (l *line) allFull() bool {
	return !l.queue.Direct && !slices.ContainsFunc(l.places, func(p *place) bool { return !p.benched && !p.full })
}

// fullUnderAnyRule reports whether, given allFull, no rule would have fared better.
func (l *line) fullUnderAnyRule() bool {
	return !slices.ContainsFunc(l.places, func(p *place) bool { return !p.benched && p.byRule })
}
