package invoker

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/admission"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
)

// unstatedMemory is what a call counts for in its controller's share when its function states no memory.
const unstatedMemory = 128 << 20

// Header names in the form that Go's maps hold them.
var (
	requestIDHeader  = http.CanonicalHeaderKey(wire.RequestIDHeader)
	offerHeader      = http.CanonicalHeaderKey(wire.OfferHeader)
	chosenTagHeader  = http.CanonicalHeaderKey(wire.ChosenTagHeader)
	clockHeader      = http.CanonicalHeaderKey(wire.ClockHeader)
	spentHeader      = http.CanonicalHeaderKey(wire.SpentHeader)
	ranHeader        = http.CanonicalHeaderKey(wire.RanHeader)
	asyncHeader      = http.CanonicalHeaderKey(wire.AsyncHeader)
	stepHeader       = http.CanonicalHeaderKey(wire.StepHeader)
	prepareHeader    = http.CanonicalHeaderKey(wire.PrepareHeader)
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

	// function is the name in the catalog, and remoteName the one on the platform.
	function, remoteName, path string
	ticket                     admission.Call
	lease                      pool.Lease

	// marks is what a refusal adds to wire.RanHeader.
	marks string
	// These say how it ended.
	outcome string
	refusal wire.Reason
	waited  time.Duration
	span    trace.Span
}

// ServeHTTP takes one offer.
func (inv *Invoker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Invoker: inv, view: inv.view.Load(), w: w, r: r}
	c.beginSpan()
	defer c.endSpan()
	body, err := inv.spool.Take(r.Body, r.ContentLength)
	c.arrived = time.Now()
	if err != nil {
		body.Close()
		c.refuse(wire.CannotHold, err.Error())
		return
	}
	defer body.Close()
	switch {
	case !c.understand():
	case c.r.Header[prepareHeader] != nil:
		c.prepare()
	default:
		defer c.countArrival()()
		if c.admit(body) {
			c.run(body)
		}
	}
}

// understand reads the offer and finds the function. If it cannot, it has answered.
func (c *call) understand() bool {
	offer, err := wire.ParseOffer(c.header(offerHeader))
	if label := c.view.profile.Label; err == nil && offer.Worker != label {
		// Another worker had this address when the proxy was configured.
		err = fmt.Errorf("the offer is for %q, and this is %q", offer.Worker, label)
	}
	if err != nil {
		c.refuse(wire.BadOffer, err.Error())
		return false
	}
	name, path, isCall := wire.SplitTarget(c.r.RequestURI)
	c.path, c.ticket = path, admission.Call{
		Offer: offer, Tag: c.header(chosenTagHeader), Reserve: c.reserve, Outlook: c.outlook,
	}
	if !isCall {
		c.fail(wire.UnknownFunction, "calls go to "+wire.FunctionPrefix+"NAME")
		return false
	}
	definition := c.find(name)
	if definition == nil {
		return false
	}
	c.ticket.Function, c.ticket.Memory, c.ticket.TakesRoom = c.function, cmp.Or(
		definition.Memory,
		unstatedMemory,
	), definition.Memory > 0 ||
		definition.CPU > 0
	path, _, _ = strings.Cut(path, "?")
	if definition.URL != "" && strings.ContainsAny(path, ".%") && forward.Climbs(path) {
		c.fail(wire.BadRequest, "the path holds .. in some encoding")
		return false
	}
	reason, detail := c.obstacle(name, definition)
	if reason != "" {
		c.refuse(reason, detail)
	}
	return reason == ""
}

// find returns the definition that a name calls. If there is none, it has answered.
func (c *call) find(name string) *spec.Function {
	if definition := c.pool.Lookup(name); definition != nil && name != spec.AnyFunction {
		c.function = name
		return definition
	}
	// The gateway looks functions up without regard to case, so such a slip gets this far.
	listed := cmp.Or(c.view.folded[strings.ToLower(name)], c.view.aliases[strings.ToLower(name)])
	switch wildcard := c.pool.Lookup(spec.AnyFunction); {
	case listed != "" && listed != name:
		c.fail(wire.UnknownFunction, fmt.Sprintf("no function is named %q; did you mean %q?", name, listed))
	case listed == "" && wildcard != nil && c.view.front != nil:
		c.function = spec.AnyFunction
		return wildcard
	default:
		c.refuse(wire.NoFunction, "")
	}
	return nil
}

// obstacle says why the call must go elsewhere, however much room there is here.
func (c *call) obstacle(name string, definition *spec.Function) (wire.Reason, string) {
	front, async := c.view.front, c.r.Header[asyncHeader]
	switch {
	case c.r.Header[ranHeader] != nil && c.hasMark(c.mark()):
		return wire.AlreadyRan, ""
	case async != nil && (front == nil || string(front.Kind) != async[0]):
		return wire.WrongKind, ""
	case front != nil:
		return c.findOnPlatform(name, definition)
	}
	return "", ""
}

// header is Header.Get for a name that is in Go's form already.
func (c *call) header(name string) string {
	if values := c.r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// mark stands for this worker in wire.RanHeader.
func (c *call) mark() string { return hex.EncodeToString([]byte(c.view.profile.Label)) }

// hasMark reports whether an earlier worker's refusal left the mark.
func (c *call) hasMark(mark string) bool {
	return slices.Contains(strings.Split(c.header(ranHeader), ","), mark)
}

// tag is empty unless the script has it, since it becomes a metric's label.
func (c *call) tag() string {
	if tag := c.header(chosenTagHeader); c.view.tags[tag] {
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
	c.refusal = reason
	c.metrics.refused(c.function, reason)
	c.record(reason, "", 0, detail)
	c.w.Header().Set(wire.RefusedHeader, string(reason))
	if detail != "" && !reason.WorthWaiting() {
		c.w.Header().Set(wire.WhyHeader, wire.Why(c.view.profile.Label, detail))
	}
	if c.marks != "" {
		c.w.Header().Set(ranHeader, c.header(ranHeader)+c.marks)
	}
	c.w.WriteHeader(http.StatusServiceUnavailable)
}

func (c *call) fail(failure wire.Failure, message string) {
	if c.outcome == "" {
		c.record("", failure.Code, failure.Status, message)
	}
	failure.Write(c.w, message)
}
