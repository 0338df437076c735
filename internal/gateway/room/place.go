package room

import (
	"slices"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

const (
	// retryAfter is the pause after a ticket was refused or lost.
	retryAfter = 100 * time.Millisecond
	mostWindow = 256
)

// unanswered is the state of a place that has not said whether it has more room.
const unanswered wire.Reason = ""

// place is one worker as one line knows it.
type place struct {
	node.Place
	tickets []*ticket
	// window is how many tickets may stand there. One is enough unless slots come free faster than tickets travel.
	window int
	// state is the last answer to a ticket, and why what came with it.
	state   wire.Reason
	why     string
	retryAt time.Time
	// askedAt is when it was sent a ticket while it had none. wasLost says that the last one got no worker's answer.
	askedAt time.Time
	wasLost bool
	// full says that, grants aside, it last had no room for any function. byRule says that the rule was the reason.
	full, byRule bool
	// benched is for a stand-in that is not needed.
	benched bool
}

// hopeful reports whether a call should wait for this place.
func (p *place) hopeful() bool {
	return !p.benched &&
		(p.state == unanswered || p.state == wire.SoonFree || p.state.WorthWaiting() || p.granted() != nil)
}

func (p *place) granted() *ticket {
	for _, t := range p.tickets {
		if !t.granted.IsZero() {
			return t
		}
	}
	return nil
}

func (p *place) remove(t *ticket) {
	p.tickets = slices.DeleteFunc(p.tickets, func(other *ticket) bool { return other == t })
}

// withdraw cancels the tickets, which gives back any slot that they have.
func (p *place) withdraw() {
	for _, t := range p.tickets {
		t.cancel()
	}
	p.tickets = nil
	p.state = unanswered
}

func isLoss(state wire.Reason) bool {
	return state == wire.Lost || state == wire.NotReached || state == wire.Exhausted ||
		string(state) == wire.ConnectionLost.Code
}

// hear takes one answer to a ticket.
func (p *place) hear(t *ticket, state wire.Reason, why string) {
	if !slices.Contains(p.tickets, t) {
		return
	}
	lostBefore := p.wasLost
	p.wasLost = isLoss(state)
	switch {
	case p.wasLost && !lostBefore:
		// A broken connection does not say who is gone, if anyone. The next ticket finds out.
		p.remove(t)
		p.state = unanswered
	case state == wire.Granted:
		t.granted = time.Now()
		p.state = unanswered
		if t.queued {
			p.window = max(p.window-1, 1)
		} else {
			p.window = min(p.window+1, mostWindow)
		}
	case state == wire.Renew:
		p.remove(t)
	case state.KeepsTicket():
		t.queued = true
		p.state = state
		p.full = state.Full()
		p.byRule = p.full && state != wire.NoSlot
	default:
		p.remove(t)
		p.state = state
		p.why = why
		p.full = state == wire.NotReached || state == wire.Exhausted || state == wire.Draining
		p.byRule = false
		p.window = 1
		p.retryAt = time.Now().Add(retryAfter)
	}
}
