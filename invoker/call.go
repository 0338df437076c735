package invoker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"tappet/internal/wire"
	"tappet/invoker/internal/admission"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
)

// unstatedMemory is what a call counts for in its controller's share when its function states no memory.
const unstatedMemory = 128 << 20

// Header names in the form that Go's maps hold them.
var (
	offerHeader      = http.CanonicalHeaderKey(wire.OfferHeader)
	chosenTagHeader  = http.CanonicalHeaderKey(wire.ChosenTagHeader)
	clockHeader      = http.CanonicalHeaderKey(wire.ClockHeader)
	spentHeader      = http.CanonicalHeaderKey(wire.SpentHeader)
	workerHeader     = http.CanonicalHeaderKey(wire.WorkerHeader)
	zoneHeader       = http.CanonicalHeaderKey(wire.ZoneHeader)
	controllerHeader = http.CanonicalHeaderKey(wire.ControllerHeader)
)

// call is one offer, from its arrival to its reply.
type call struct {
	*Invoker
	view    *view
	w       http.ResponseWriter
	r       *http.Request
	arrived time.Time

	function, path string
	ticket         admission.Call
	lease          pool.Lease
}

// ServeHTTP takes one offer.
func (inv *Invoker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Invoker: inv, view: inv.view.Load(), w: w, r: r}
	body, err := inv.spool.Take(r.Body, r.ContentLength)
	defer body.Close()
	c.arrived = time.Now()
	if err != nil {
		c.refuse(wire.CannotHold, err.Error())
		return
	}
	if c.understand() && c.admit() {
		c.run(body)
	}
}

// understand reads the offer and finds the function. If it cannot, it has answered.
func (c *call) understand() bool {
	offer, err := wire.ParseOffer(c.r.Header.Get(offerHeader))
	if label := c.view.profile.Label; err == nil && offer.Worker != label {
		// Another worker had this address when the proxy was configured.
		err = fmt.Errorf("the offer is for %q, and this is %q", offer.Worker, label)
	}
	if err != nil {
		c.refuse(wire.BadOffer, err.Error())
		return false
	}
	name, path, isCall := wire.SplitTarget(c.r.RequestURI)
	definition := c.pool.Lookup(name)
	// The gateway looks functions up without regard to case, so such a slip gets this far.
	switch {
	case !isCall:
		c.fail(wire.UnknownFunction, "calls go to "+wire.FunctionPrefix+"NAME")
	case definition != nil:
		c.function, c.path = name, path
		c.ticket = admission.Call{Offer: offer, Memory: cmp.Or(definition.Memory, unstatedMemory), Reserve: c.reserve}
		return true
	case c.pool.Resembling(name) != "":
		c.fail(wire.UnknownFunction, fmt.Sprintf("no function is named %q; did you mean %q?", name, c.pool.Resembling(name)))
	default:
		c.refuse(wire.NoFunction, "")
	}
	return false
}

func (c *call) reserve() wire.Reason { return c.pool.Reserve(c.function, &c.lease) }

func (c *call) admit() bool {
	if c.ticket.Offer.MayWait {
		c.ticket.Patience = c.view.catalog.Wait - wire.Elapsed(c.r.Header[clockHeader]...) - wire.Elapsed(c.r.Header[spentHeader]...)
	}
	reason := c.gate.Enter(c.r.Context(), &c.ticket)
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

func (c *call) leave(outcome pool.Outcome) {
	c.lease.Release(outcome)
	c.gate.Leave(&c.ticket)
}

func (c *call) run(body forward.Body) {
	conn, reason, err := c.lease.Connect(c.r.Context())
	if reason != "" {
		c.leave(pool.Unknown)
		c.refuse(reason, errorText(err))
		return
	}
	c.sign()
	waited := time.Since(c.arrived)
	result := forward.Exchange(conn, c.w, &forward.Call{
		Request: c.r, Path: c.path, Body: body, Worker: c.view.profile.Label, Timeout: c.lease.Definition.Timeout,
		Done: func(result forward.Result) {
			outcome, health := judge(result)
			c.leave(health)
			c.metrics.ran(c.function, c.tag(), outcome, c.ticket.Offer.Spilled, waited, time.Since(c.arrived))
		},
	})
	switch {
	case result.Err == nil:
	case result.Replying || errors.Is(result.Err, forward.ErrHungUp):
		panic(http.ErrAbortHandler)
	case errors.Is(result.Err, forward.ErrTimeout):
		c.fail(wire.Timeout, fmt.Sprintf("%q gave no answer within its timeout of %s; the call may have run", c.function, c.lease.Definition.Timeout))
	default:
		c.fail(wire.FunctionFailed, fmt.Sprintf("%q failed before it answered (%s); the call may have run", c.function, cmp.Or(c.lease.Ended(), result.Err.Error())))
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// judge gives a call's outcome, for metrics, and what it shows of the function.
func judge(result forward.Result) (string, pool.Outcome) {
	switch {
	case errors.Is(result.Err, forward.ErrHungUp):
		return "hung_up", pool.Unknown
	case errors.Is(result.Err, forward.ErrTimeout):
		return wire.Timeout.Code, pool.Failed
	case result.Err != nil:
		return wire.FunctionFailed.Code, pool.Failed
	case result.Status >= 500:
		return "5xx", pool.Failed
	case result.Status >= 400:
		return "4xx", pool.Succeeded
	}
	return "ok", pool.Succeeded
}

// tag is empty unless the script has it, since it becomes a metric's label.
func (c *call) tag() string {
	if tag := c.r.Header.Get(chosenTagHeader); c.view.tags[tag] {
		return tag
	}
	return ""
}

// sign says on the reply where the call ran.
func (c *call) sign() {
	header := c.w.Header()
	header[workerHeader] = []string{c.view.profile.Label}
	if zone := c.view.profile.Zone; zone != "" {
		header[zoneHeader] = []string{zone}
	}
	if controller := c.ticket.Offer.Controller; controller != "" {
		header[controllerHeader] = []string{controller}
	}
}

// refuse has no body, so that the proxy can keep the connection when it moves the call on.
func (c *call) refuse(reason wire.Reason, detail string) {
	c.metrics.refused(c.function, reason)
	c.log.Debug("refused a call", "function", c.function, "reason", reason, "detail", detail)
	c.w.Header().Set(wire.RefusedHeader, string(reason))
	if detail != "" && !reason.WorthWaiting() {
		c.w.Header().Set(wire.WhyHeader, wire.Why(c.view.profile.Label, detail))
	}
	c.w.WriteHeader(http.StatusServiceUnavailable)
}

func (c *call) fail(failure wire.Failure, message string) {
	c.w.Header().Set(wire.ErrorHeader, failure.Code)
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(failure.Status)
	_ = json.NewEncoder(c.w).Encode(wire.ErrorBody{Error: failure.Code, Message: message})
}
