package invoker

import (
	"io"
	"net/http"
	"reflect"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/invoker/internal/admission"
	"tappet/invoker/internal/pool"
)

// ticketLasts is how long a ticket stands before the room must send it again, with current figures.
// It is also how long the tickets of a frozen gateway linger.
const ticketLasts = 2 * time.Second

// grant is a slot that is reserved for whichever call names the ticket.
type grant struct {
	admission *admission.Call
	promise   pool.Promise
	claimed   chan struct{}
}

// serveTicket answers a request whose target starts with wire.TicketPrefix.
func (c *call) serveTicket() {
	c.isTicket = true
	c.discardBody()
	ticket, err := wire.ParseTicket(c.r.RequestURI)
	if err != nil {
		c.refuse(wire.BadOffer, err.Error())
		return
	}
	if !c.resolve(wire.FunctionPrefix + ticket.Function) {
		return
	}
	defer c.countWaiting(ticket.Calls)()
	g := &grant{admission: &c.admission, claimed: make(chan struct{})}
	answered := false
	tell := func(state wire.Reason) {
		answered = true
		_, _ = io.WriteString(c.w, string(state)+"\n")
		_ = http.NewResponseController(c.w).Flush()
	}
	switch reason := c.stand(ticket, g, tell); {
	case reason == "":
		c.hold(ticket, g, tell)
	case answered:
		tell(reason)
	default:
		c.answerIfRefused(reason)
	}
}

func (c *call) stand(ticket wire.Ticket, g *grant, tell func(wire.Reason)) wire.Reason {
	patience := c.patience() - ticket.Age
	ask := pool.Ask{MayQueue: true, Patient: patience > 0}
	if ask.Patient && ticket.Soon {
		ask.Want = wire.WantSoon
	}
	c.admission.Tag = ""
	c.admission.Age = ticket.Age
	c.admission.WorkAfter = c.microseconds(stepHeader)
	c.admission.Reserve = func(_ bool, ahead int) wire.Reason {
		ask.Ahead = ahead
		return c.inv.pool.Promise(c.function, ask, &g.promise)
	}
	// By the time that patience ends, the ticket may stand for a younger call. Only the room knows.
	lasts := ticketLasts
	if ask.Patient {
		lasts = min(lasts, patience)
	}
	return c.inv.gate.Stand(c.r.Context(), &c.admission, lasts, tell)
}

// patience is the age up to which a call waits for a busy instance when it could start another.
func (c *call) patience() time.Duration {
	if c.view.catalog.Functions[c.function].SLO != nil {
		_, _, maxWait := c.outlook()
		return min(maxWait, c.view.catalog.Wait*3/4)
	}
	// The scheduler's estimate decides, short of letting the call's time run out.
	return c.view.catalog.Wait * 3 / 4
}

// hold keeps the slot until a call claims it, the room gives it back, or the call is overdue.
func (c *call) hold(ticket wire.Ticket, g *grant, tell func(wire.Reason)) {
	if lapsed, found := c.inv.lapses.Load(ticket.Room); found && c.arrived.Before(*lapsed.(*time.Time)) {
		// Its gateway may be frozen, and each of its tickets would keep the slot empty in turn.
		tell(wire.Renew)
	} else if _, doubled := c.inv.grants.LoadOrStore(ticket.ID, g); !doubled {
		tell(wire.Granted)
		overdue := time.NewTimer(wire.GrantLasts(ticket.Size))
		defer overdue.Stop()
		select {
		case <-g.claimed:
		case <-c.r.Context().Done():
		case now := <-overdue.C:
			c.inv.lapses.Store(ticket.Room, &now)
			time.AfterFunc(ticketLasts, func() { c.inv.lapses.CompareAndDelete(ticket.Room, &now) })
		}
		if !c.inv.grants.CompareAndDelete(ticket.ID, g) {
			return
		}
	}
	c.inv.giveBack(g)
}

func (inv *Invoker) giveBack(g *grant) {
	g.promise.End()
	inv.gate.Leave(g.admission)
}

// takeGrant finds the slot that is reserved for the call, if there still is one. It must be claimed or given back.
// A grant holds only under the offer and for the function that it was checked for.
func (c *call) takeGrant() {
	id := c.header(ticketHeader)
	if id == "" {
		return
	}
	c.fromRoom = true
	found, ok := c.inv.grants.LoadAndDelete(id)
	if !ok {
		return
	}
	g := found.(*grant)
	close(g.claimed)
	c.grant = g
	if g.admission.Function != c.function || !reflect.DeepEqual(g.admission.Offer, c.admission.Offer) {
		c.dropGrant()
	}
}

func (c *call) dropGrant() {
	if c.grant != nil {
		c.inv.giveBack(c.grant)
		c.grant = nil
	}
}

// claim admits the call to its grant's slot, or says why not.
func (c *call) claim() wire.Reason {
	g := c.grant
	c.grant = nil
	c.admission.Reserve = func(bool, int) wire.Reason {
		// A ticket is for the main revision.
		if c.key != c.function {
			reason := c.inv.pool.Reserve(c.key, pool.Ask{MayQueue: true}, &c.lease)
			if c.otherKey(reason) == "" {
				g.promise.End()
				return reason
			}
		}
		return g.promise.Keep(&c.lease)
	}
	reason := c.inv.gate.Claim(g.admission, &c.admission)
	if reason != "" {
		g.promise.End()
		c.inv.gate.RoomChanged()
	}
	if reason.WorthWaiting() && c.key != c.function {
		// No ticket would tell it when the canary has room, so it waits here.
		c.admission.Offer.MayWait = true
		c.admission.Reserve = c.reserve
		return c.inv.gate.Enter(c.r.Context(), &c.admission)
	}
	return reason
}
