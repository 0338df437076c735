package invoker

import (
	"log/slog"
	"time"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
)

// Journal answers a query about the offers that the worker has had.
func (inv *Invoker) Journal(query JournalQuery) JournalAnswer {
	return inv.journal.Answer(query, time.Now())
}

func (c *call) event() journal.Event {
	event := journal.Event{
		Call: c.header(requestIDHeader), Time: c.arrived, Function: c.function, Tag: c.tag(), Chain: c.header(chainHeader),
		Controller: c.admission.Offer.Controller, MayWait: c.admission.Offer.MayWait,
	}
	if c.fromRoom {
		event.Held = c.admission.Age
	}
	return event
}

// recordStart lets the call be found while it waits for an instance, or runs.
func (c *call) recordStart() {
	c.underWay.Event = c.event()
	c.underWay.Outcome = journal.Running
	c.inv.journal.Begin(&c.underWay)
}

// record adds the offer to the journal. Call it before the reply ends, so that a caller with the reply finds it there.
func (c *call) record(refusal wire.Reason, outcome string, status int, detail string) {
	event := c.event()
	event.Refused, event.Outcome, event.Status = refusal, outcome, status
	event.Waited = c.waited
	event.Took = time.Since(c.arrived)
	if refusal == "" {
		event.Revision = c.revision
	}
	if c.r.Header[prepareHeader] == nil && !c.isTicket {
		c.inv.journal.Finish(&c.underWay, &event)
	}
	if c.inv.log.Enabled(c.r.Context(), slog.LevelDebug) {
		c.inv.log.Debug("offer", "request_id", event.Call, "function", event.Function, "tag", event.Tag,
			"refused", refusal, "detail", detail, "outcome", outcome)
	}
}
