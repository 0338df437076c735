package invoker

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/admission"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/revision"
)

// unstatedMemory is what a call counts for in its controller's share when its function states no memory.
const unstatedMemory = 128 << 20

// Header names in canonical form, for direct lookup in an http.Header.
var (
	requestIDHeader  = http.CanonicalHeaderKey(wire.RequestIDHeader)
	offerHeader      = http.CanonicalHeaderKey(wire.OfferHeader)
	rulesHeader      = http.CanonicalHeaderKey(wire.RulesHeader)
	chosenTagHeader  = http.CanonicalHeaderKey(wire.ChosenTagHeader)
	clockHeader      = http.CanonicalHeaderKey(wire.ClockHeader)
	spentHeader      = http.CanonicalHeaderKey(wire.SpentHeader)
	ranHeader        = http.CanonicalHeaderKey(wire.RanHeader)
	asyncHeader      = http.CanonicalHeaderKey(wire.AsyncHeader)
	activationHeader = http.CanonicalHeaderKey(wire.ActivationHeader)
	chainHeader      = http.CanonicalHeaderKey(wire.ChainHeader)
	stepHeader       = http.CanonicalHeaderKey(wire.StepHeader)
	prepareHeader    = http.CanonicalHeaderKey(wire.PrepareHeader)
	backgroundHeader = http.CanonicalHeaderKey(wire.BackgroundHeader)
	streamHeader     = http.CanonicalHeaderKey(wire.StreamHeader)
	ticketHeader     = http.CanonicalHeaderKey(wire.TicketHeader)
	workerHeader     = http.CanonicalHeaderKey(wire.WorkerHeader)
	zoneHeader       = http.CanonicalHeaderKey(wire.ZoneHeader)
	controllerHeader = http.CanonicalHeaderKey(wire.ControllerHeader)
)

// call is one offer, from its arrival to its reply. It is that of a call, or of a ticket.
type call struct {
	inv  *Invoker
	view *view
	w    http.ResponseWriter
	r    *http.Request
	// arrived is moved forward by the time that the body took to arrive.
	arrived  time.Time
	bodyRead bool
	// streams says that the body goes to the function as it arrives, and so is not waited for.
	streams   bool
	maxUpload int64

	// function is the name in the catalog, and remoteName the one on the platform.
	function, remoteName string
	// key is the chosen revision's in the pool. revision is known once the call has its lease, or on a platform at once.
	key, revision string
	// keepsRevision says that the other revision of a rollout would not do. split is set if the call counts in one.
	keepsRevision bool
	split         *revision.Split
	// path is what the function sees, with the query. prefix is what has been removed before that.
	path, prefix string
	admission    admission.Call
	lease        pool.Lease

	isTicket, fromRoom bool
	// grant is the slot that a ticket has reserved for the call, until the call claims it.
	grant *grant
	// marks is what a refusal adds to wire.RanHeader.
	marks string
	// activation is set if OpenWhisk has stopped waiting for the action. Its id may be empty.
	activation *string
	// These say how it ended.
	outcome  string
	refusal  wire.Reason
	waited   time.Duration
	span     trace.Span
	underWay journal.UnderWay
}

// ServeHTTP takes one offer.
func (inv *Invoker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{inv: inv, view: inv.view.Load(), w: w, r: r, arrived: time.Now()}
	if strings.HasPrefix(r.RequestURI, wire.TicketPrefix) {
		c.serveTicket()
		return
	}
	if r.RequestURI == wire.ActivationTarget {
		c.serveActivation()
		return
	}
	c.streams = r.Header[streamHeader] != nil
	c.beginSpan()
	defer c.endSpan()
	if !c.resolve(r.RequestURI) {
		return
	}
	c.takeGrant()
	defer c.dropGrant()
	if r.Header[backgroundHeader] != nil {
		defer inv.background.Add(-1)
		if !c.enterBackground() {
			return
		}
	}
	if r.Header[prepareHeader] != nil {
		c.prepare()
		return
	}
	c.readClock()
	if !c.checkHeaders() || !c.worthReading() {
		return
	}
	body, ok := c.readBody()
	if !ok {
		return
	}
	defer body.Close()
	defer c.countArrival()()
	c.recordStart()
	defer inv.journal.End(&c.underWay)
	if c.admit(body) {
		c.run(body)
	}
}

// resolve parses the offer and finds the function, without reading the body. If it cannot, it has answered.
func (c *call) resolve(target string) bool {
	offer, err := wire.ParseOffer(c.header(offerHeader), c.header(rulesHeader))
	if label := c.view.profile.Label; err == nil && offer.Worker != label {
		// Another worker had this address when the proxy was configured.
		err = fmt.Errorf("the offer is for %q, and this is %q", offer.Worker, label)
	}
	if err != nil {
		c.refuse(wire.BadOffer, err.Error())
		return false
	}
	c.admission = admission.Call{Offer: offer, Tag: c.header(chosenTagHeader), Reserve: c.reserve, Outlook: c.outlook}
	name, _, isCall := wire.SplitTarget(target)
	if !isCall {
		c.fail(wire.UnknownFunction, "calls go to "+wire.FunctionPrefix+"NAME")
		return false
	}
	definition := c.find(name)
	if definition != nil {
		definition = c.chooseRevision(definition)
	}
	if definition == nil {
		return false
	}
	c.streams = c.streams || definition.Streams()
	c.maxUpload = cmp.Or(definition.MaxUpload, wire.Number(c.header(streamHeader)))
	c.splitPrefix(target, name, definition)
	c.admission.Function = c.function
	c.admission.Memory = cmp.Or(definition.Memory, unstatedMemory)
	c.admission.TakesRoom = definition.Memory > 0 || definition.CPU > 0
	path, _, _ := strings.Cut(c.path, "?")
	if definition.URL != "" && strings.ContainsAny(path, ".%") && forward.Climbs(path) {
		c.fail(wire.BadRequest, "the path holds .. in some encoding")
		return false
	}
	reason, detail := c.checkEligible(name, definition)
	if reason != "" {
		c.refuse(reason, detail)
	}
	return reason == ""
}

// find returns the definition that a name calls. If there is none, it has answered.
func (c *call) find(name string) *spec.Function {
	if definition := c.inv.pool.Lookup(name); definition != nil && name != spec.AnyFunction {
		c.function = name
		return definition
	}
	// The gateway looks functions up without regard to case, so a name in the wrong case gets this far.
	listed := cmp.Or(c.view.folded[strings.ToLower(name)], c.view.aliases[strings.ToLower(name)])
	switch wildcard := c.inv.pool.Lookup(spec.AnyFunction); {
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

// checkEligible says why this worker cannot take the call however much room it has, or returns "".
func (c *call) checkEligible(name string, definition *spec.Function) (wire.Reason, string) {
	front := c.view.front
	async := c.r.Header[asyncHeader]
	switch {
	case c.r.Header[ranHeader] != nil && c.hasMark(wire.Mark(c.view.profile.Label)):
		return wire.AlreadyRan, ""
	case async != nil && (front == nil || string(front.Kind) != async[0]):
		return wire.WrongKind, ""
	case front != nil:
		return c.findOnPlatform(name, definition)
	}
	return "", ""
}

// header is Header.Get for a name that is canonical already.
func (c *call) header(name string) string {
	if values := c.r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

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

// setPlacementHeaders says on the reply where the call ran.
func (c *call) setPlacementHeaders() {
	header := c.w.Header()
	header[workerHeader] = []string{c.view.profile.Label}
	header[revisionHeader] = []string{c.revision}
	if zone := c.view.profile.Zone; zone != "" {
		header[zoneHeader] = []string{zone}
	}
	if controller := c.admission.Offer.Controller; controller != "" {
		header[controllerHeader] = []string{controller}
	}
}

// refuse answers with no body, so that the proxy can keep the connection when it moves the call on.
func (c *call) refuse(reason wire.Reason, detail string) {
	c.discardBody()
	c.refusal = reason
	if !c.isTicket {
		c.inv.metrics.refused(c.function, reason)
	}
	c.record(reason, "", 0, detail)
	if reason.HiddenFromTickets() {
		c.marks += "," + wire.UnfitMark(c.view.profile.Label)
	}
	c.w.Header().Set(wire.RefusedHeader, string(reason))
	if detail != "" && !reason.WorthWaiting() {
		c.w.Header().Set(wire.WhyHeader, wire.Why(c.view.profile.Label, detail))
	}
	if c.marks != "" {
		c.w.Header().Set(ranHeader, c.header(ranHeader)+c.marks)
	}
	if c.streams && !c.isTicket {
		// A proxy that no longer has the body's start cannot move the call on, and gives the caller this reply.
		c.w.Header().Set(wire.ErrorHeader, wire.NoWorker.Code)
	}
	c.w.WriteHeader(http.StatusServiceUnavailable)
}

func (c *call) fail(failure wire.Failure, message string) {
	c.discardBody()
	if c.outcome == "" {
		c.record("", failure.Code, failure.Status, message)
	}
	failure.Answer(c.w, c.r, message)
}
