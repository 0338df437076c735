package invoker

import (
	"net/http"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
)

func (c *call) reserve(patient bool, ahead int) wire.Reason {
	offer := &c.ticket.Offer
	early := !offer.MayWait && spec.MayWait(c.view.catalog.Wait, c.view.catalog.Queue)
	return c.pool.Reserve(c.function, pool.Ask{
		Want: offer.Want, MayQueue: offer.MayWait, Early: early, Patient: patient, Ahead: ahead,
	}, &c.lease)
}

func (c *call) outlook() (warm bool, duration, patience time.Duration) {
	return c.pool.Outlook(c.function)
}

func (c *call) microseconds(header string) time.Duration {
	return time.Duration(wire.Number(c.header(header))) * time.Microsecond
}

// admit takes a slot. If it cannot, it has answered.
func (c *call) admit(body forward.Body) bool {
	if why := c.overLatency(body); why != "" {
		c.refuse(wire.OverLatency, why)
		return false
	}
	c.ticket.Age = wire.Elapsed(c.r.Header[clockHeader]...) + wire.Elapsed(c.r.Header[spentHeader]...)
	c.ticket.Patience = c.view.catalog.Wait - c.ticket.Age
	if c.r.Header[stepHeader] != nil {
		c.ticket.WorkAfter = c.microseconds(stepHeader)
	}
	return c.answerIfRefused(c.gate.Enter(c.r.Context(), &c.ticket))
}

func (c *call) answerIfRefused(reason wire.Reason) (admitted bool) {
	switch reason {
	case "":
		return true
	case wire.StartFailed, wire.Ejected:
		c.refuse(reason, c.pool.Problem(c.function))
	default:
		c.refuse(reason, "")
	}
	return false
}

// prepare sees to it that an instance will be there for a chain's next step. It neither waits nor calls the function.
func (c *call) prepare() {
	c.ticket.Offer.MayWait, c.ticket.Tag = false, ""
	c.ticket.Reserve = func(_ bool, ahead int) wire.Reason {
		var lease pool.Lease
		reason := c.pool.Reserve(c.function, pool.Ask{
			Want: c.ticket.Offer.Want, Patient: true, Ahead: ahead, Lead: c.microseconds(prepareHeader),
		}, &lease)
		switch reason {
		case "":
			// A start that has begun goes on without its lease.
			lease.Release(pool.Unknown)
		case wire.SoonFree:
			return ""
		}
		return reason
	}
	if c.answerIfRefused(c.gate.Enter(c.r.Context(), &c.ticket)) {
		c.gate.Leave(&c.ticket)
		c.w.WriteHeader(http.StatusNoContent)
	}
}
