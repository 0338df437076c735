package invoker

import (
	"log/slog"
	"time"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
)

// Journal answers a query about the offers that the worker has had.
func (inv *Invoker) Journal(query journal.Query) journal.Answer {
	return inv.journal.Answer(query, time.Now())
}

// record comes before the end of the reply, so that a caller who has that finds the offer.
func (c *call) record(refusal wire.Reason, outcome string, status int, detail string) {
	event := journal.Event{
		Call: c.header(requestIDHeader), Time: c.arrived, Function: c.function, Tag: c.tag(),
		Controller: c.ticket.Offer.Controller, MayWait: c.ticket.Offer.MayWait,
		Refused: refusal, Outcome: outcome, Status: status, Waited: c.waited, Took: time.Since(c.arrived),
	}
	if c.r.Header[prepareHeader] == nil {
		c.journal.Add(&event)
	}
	if c.log.Enabled(c.r.Context(), slog.LevelDebug) {
		c.log.Debug("offer", "request_id", event.Call, "function",
			event.Function, "tag", event.Tag, "refused", refusal, "detail", detail, "outcome", outcome)
	}
}
