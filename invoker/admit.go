package invoker

import (
	"net/http"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/costs"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/http2"
	"tappet/invoker/internal/pool"
)

func (c *call) ask(patient bool, ahead int) pool.Ask {
	offer := &c.admission.Offer
	early := !offer.MayWait && c.r.Header[backgroundHeader] == nil &&
		spec.MayWait(c.view.catalog.Wait, c.view.catalog.Queue)
	return pool.Ask{Want: offer.Want, MayQueue: offer.MayWait, Early: early, Patient: patient, Ahead: ahead}
}

func (c *call) reserve(patient bool, ahead int) wire.Reason {
	return c.onEither(func(key string) wire.Reason { return c.inv.pool.Reserve(key, c.ask(patient, ahead), &c.lease) })
}

func (c *call) outlook() (warm bool, duration, maxWait time.Duration) {
	return c.inv.pool.Outlook(c.key)
}

func (c *call) microseconds(header string) time.Duration {
	return time.Duration(wire.Number(c.header(header))) * time.Microsecond
}

func (c *call) readClock() {
	c.admission.Age = wire.Elapsed(c.r.Header[clockHeader]...) + wire.Elapsed(c.r.Header[spentHeader]...)
	c.admission.MaxWait = c.view.catalog.Wait - c.admission.Age
}

// enterBackground counts a call from a gateway's queue. Those may take three quarters of the slots, so that a backlog
// keeps no caller waiting. If it reports false, it has answered.
func (c *call) enterBackground() bool {
	slots := int64(c.view.profile.Slots)
	if c.inv.background.Add(1) <= max(slots*3/4, 1) {
		return true
	}
	c.refuse(wire.NoSlot, "")
	return false
}

// worthReading refuses a large call on its headers if admit would refuse it now, which spares the link its body.
// It takes no slot, so admit may still refuse once the body is here. If it reports false, it has answered.
func (c *call) worthReading() bool {
	size := c.r.ContentLength
	// Only HTTP/2 holds a body back. A smaller one is on its way already, and may have a cost's argument.
	heldBack := c.r.ProtoMajor > 1 && size > max(http2.FirstWindow, costs.MaxBody)
	if !heldBack || c.streams || c.grant != nil {
		return true
	}
	if size > c.view.spoolLimits(c.arrived, c.inv.minSpool).Body {
		// readBody refuses it unread, for a reason that keeps the call from waiting for this worker.
		return true
	}
	if why := c.overLatency(forward.Stream(c.r.Body, size, 0)); why != "" {
		defer c.countArrival()()
		c.refuse(wire.OverLatency, why)
		return false
	}
	reason := c.inv.gate.Foresee(&c.admission, func(patient bool, ahead int) wire.Reason {
		return c.onEither(func(key string) wire.Reason { return c.inv.pool.Foresee(key, c.ask(patient, ahead)) })
	})
	if reason != "" {
		defer c.countArrival()()
	}
	return c.answerIfRefused(reason)
}

// admit takes a slot. If it cannot, it has answered.
func (c *call) admit(body forward.Body) bool {
	if why := c.overLatency(body); why != "" {
		c.refuse(wire.OverLatency, why)
		return false
	}
	if c.grant != nil {
		return c.answerIfRefused(c.claim())
	}
	if c.r.Header[stepHeader] != nil {
		c.admission.WorkAfter = c.microseconds(stepHeader)
	}
	return c.answerIfRefused(c.inv.gate.Enter(c.r.Context(), &c.admission))
}

func (c *call) answerIfRefused(reason wire.Reason) (admitted bool) {
	switch reason {
	case "":
		return true
	case wire.StartFailed, wire.Ejected:
		c.refuse(reason, c.inv.pool.Problem(c.key))
	default:
		c.refuse(reason, "")
	}
	return false
}

// prepare starts an instance, if one is needed, for a chain's next step. It neither waits nor calls the function.
func (c *call) prepare() {
	c.discardBody()
	c.admission.Offer.MayWait = false
	c.admission.Tag = ""
	c.admission.Reserve = func(_ bool, ahead int) wire.Reason {
		var lease pool.Lease
		reason := c.inv.pool.Reserve(c.function, pool.Ask{
			Want: c.admission.Offer.Want, Patient: true, Ahead: ahead, Lead: c.microseconds(prepareHeader),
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
	if c.answerIfRefused(c.inv.gate.Enter(c.r.Context(), &c.admission)) {
		c.inv.gate.Leave(&c.admission)
		c.w.WriteHeader(http.StatusNoContent)
	}
}
