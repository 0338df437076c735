package invoker

import (
	"io"
	"slices"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

// minSpool is the least that bodies may take on disk together. A large max_body raises it: see spoolLimits.
const minSpool = 1 << 30

// maxBodyGrace is how long a max_body still holds after it was lowered. Workers get a change before gateways do,
// and an upload that a gateway began under the old value may take wire.BodyTimeout.
const maxBodyGrace = 2 * wire.BodyTimeout

// formerMaxBody is a max_body that has been lowered, and when it stops counting.
type formerMaxBody struct {
	size  int64
	until time.Time
}

// formerMaxBodies returns the values that still count once this view's is replaced by next.
func (v *view) formerMaxBodies(next int64, now time.Time) []formerMaxBody {
	former := append(slices.Clone(v.former), formerMaxBody{v.catalog.MaxBody, now.Add(maxBodyGrace)})
	return slices.DeleteFunc(former, func(f formerMaxBody) bool { return f.size <= next || now.After(f.until) })
}

// spoolLimits always leaves room for a few of the largest bodies.
func (v *view) spoolLimits(now time.Time, minDisk int64) forward.Limits {
	largest := v.catalog.MaxBody
	if largest == 0 {
		largest = spec.DefaultSettings().MaxBody
	}
	for _, former := range v.former {
		if now.Before(former.until) {
			largest = max(largest, former.size)
		}
	}
	return forward.Limits{Body: largest, Disk: max(minDisk, 4*largest)}
}

// readBody spools the whole body, unless it streams, so that a slow upload holds no slot.
// If it cannot, it has answered.
//
// A body over max_body is refused rather than failed. The gateway has let it through, so max_body may have been
// raised, and the next worker may know that already.
func (c *call) readBody() (body forward.Body, ok bool) {
	if c.streams && c.r.ContentLength != 0 {
		if c.maxUpload > 0 && c.r.ContentLength > c.maxUpload {
			c.fail(wire.TooLarge, "the request body is larger than the function's max_upload")
			return body, false
		}
		return forward.Stream(c.r.Body, c.r.ContentLength, c.maxUpload), true
	}
	began := time.Now()
	body, err := c.inv.spool.Take(c.r.Body, c.r.ContentLength, c.view.spoolLimits(began, c.inv.minSpool))
	// The upload does not count as time on this worker.
	c.arrived = c.arrived.Add(time.Since(began))
	if err != nil {
		c.refuse(wire.CannotHold, err.Error())
		return body, false
	}
	c.bodyRead = true
	return body, true
}

// discardBody must precede every answer that does not come from the function. In HTTP/1.1 a server closes a
// connection that has an unread body. The proxy, still sending, could then miss a refusal, and would have to assume
// that the call ran. A stream may never end, so there it is left to the server to linger.
func (c *call) discardBody() {
	if c.bodyRead || c.streams || c.r.ProtoMajor > 1 {
		return
	}
	began := time.Now()
	_, _ = io.Copy(io.Discard, c.r.Body)
	c.arrived = c.arrived.Add(time.Since(began))
	c.bodyRead = true
}
