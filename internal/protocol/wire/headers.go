// Package wire holds what gateways, controllers and invokers agree on: headers, error codes and offers.
package wire

import (
	"strconv"
	"strings"
)

// Headers that callers and functions see.
const (
	// TagHeader is how a caller names a tag.
	TagHeader        = "x-tapp-tag"
	WorkerHeader     = "x-tappet-worker"
	ZoneHeader       = "x-tappet-zone"
	ControllerHeader = "x-tappet-controller"
	// RevisionHeader, on a reply, names the revision that ran.
	RevisionHeader = "x-tappet-revision"
	// WantRevisionHeader is how a caller asks for a revision: by its name, or as NewRevision.
	WantRevisionHeader = "x-tapp-revision"
	// DelayHeader, OrderHeader, CallbackHeader and IdempotencyHeader are for asynchronous calls.
	DelayHeader       = "x-tapp-delay"
	OrderHeader       = "x-tapp-order"
	CallbackHeader    = "x-callback-url"
	IdempotencyHeader = "idempotency-key"
	// CallIDHeader has such a call's id, as in OpenFaaS.
	CallIDHeader = "x-call-id"
	// RequestIDHeader is the caller's, or else made by the gateway.
	RequestIDHeader = "x-request-id"
	// StepsHeader, on a chain's reply, says how each step went.
	StepsHeader = "x-tappet-steps"
	// ErrorHeader marks a reply as Tappet's own, and holds its code.
	ErrorHeader = "x-tappet-error"
	// ForwardedPrefixHeader tells a function what was removed from the start of its path.
	ForwardedPrefixHeader = "x-forwarded-prefix"
)

// Headers between Tappet's own parts. The gateway removes them from calls, and the invoker from replies.
const (
	// OfferHeader holds an Offer toward an invoker, and the name of a walk toward a controller.
	OfferHeader = "x-tappet-offer"
	// RulesHeader has the rules that a tag's offers cite.
	RulesHeader = "x-tappet-rules"
	// ChosenTagHeader is the tag that the gateway settled on.
	ChosenTagHeader = "x-tappet-tag"
	// ClockHeader says how long the last proxy has held the call, and SpentHeader the same for those before it.
	ClockHeader = "x-tappet-clock"
	SpentHeader = "x-tappet-spent"
	// RefusedHeader on a reply moves the call on, and gives the reason. Unless the function is idempotent, nothing ran.
	RefusedHeader = "x-tappet-refused"
	// WhyHeader comes with a refusal whose cause the caller should learn. It ends the message of a no_worker error.
	WhyHeader = "x-tappet-why"
	// NamedTagHeader holds the tag that was found in a call, since routes can match on nothing but headers.
	NamedTagHeader = "x-tappet-named"
	// VersionHeader tells the chain runner which release the gateway holds.
	VersionHeader = "x-tappet-version"
	// PinsHeader has the spec.HashChainPins of the release by which a step was given its tag.
	PinsHeader = "x-tappet-pins"
	// StepHeader marks a chain's step, and says how long the steps after it should take. WaitedHeader answers with
	// how long it waited. PrepareHeader asks only for an instance, which is needed after so long. All are in microseconds.
	StepHeader    = "x-tappet-step"
	WaitedHeader  = "x-tappet-waited"
	PrepareHeader = "x-tappet-prepare"
	// IdempotentHeader lets a controller move the call on after a lost connection.
	IdempotentHeader = "x-tappet-idempotent"
	// StreamHeader marks a call whose body no proxy may wait for. It has the function's max_upload, or 0.
	StreamHeader = "x-tappet-stream"
	// PrefixHeader has what the caller wrote in place of FunctionPrefix and the name, with a slash after it.
	// OuterPrefixHeader has what a trusted proxy removed before that.
	PrefixHeader      = "x-tappet-prefix"
	OuterPrefixHeader = "x-tappet-outer-prefix"
	// ClientHeader is the caller's address, behind any trusted proxy. KeyNameHeader and SubjectHeader say whose key or
	// token was accepted. Each is set only if the gateway has a use for it.
	ClientHeader  = "x-tappet-client"
	KeyNameHeader = "x-tappet-key-name"
	SubjectHeader = "x-tappet-subject"
	// RefererHeader is a copy of Referer, which Envoy removes unless it is a plain URL.
	RefererHeader = "x-tappet-referer"
	// ChainHeader names the chain that a step's caller asked for.
	ChainHeader = "x-tappet-chain"
	// DeclinedHeader has the status with which a function declined a WebSocket. The reply travels as a 400,
	// since Envoy passes on no lower status whole, and in HTTP/2 takes a success for acceptance.
	DeclinedHeader = "x-tappet-declined"
	// RanHeader lists, in hex, the workers on which an idempotent call has failed,
	// and those to which the waiting room should not send it. It also says if the allocator has counted the call.
	// It comes with a refusal, and goes with later offers.
	RanHeader = "x-tappet-ran"
	// RanOnHeader gives the queue a call's RanHeader with NoWorker, which tells a failure from a lack of room.
	RanOnHeader = "x-tappet-ran-on"
	// TicketHeader has the ID of the Ticket whose slot a call claims.
	TicketHeader = "x-tappet-ticket"
	// AsyncHeader marks a platform's own asynchronous call, and names that kind of platform.
	AsyncHeader = "x-tappet-async"
	// BackgroundHeader marks a call from a gateway's queue. It waits nowhere else, and leaves room for other calls.
	BackgroundHeader = "x-tappet-background"
	// LastAttempt is its value for a call's last retry. That does not move on from an error, so the reply is kept.
	LastAttempt = "last"
	// QueuedTagHeader, CallerHeader and MaxBodyHeader tell the queue what the gateway's routes have found of a call.
	QueuedTagHeader = "x-tappet-queued-tag"
	CallerHeader    = "x-tappet-caller"
	MaxBodyHeader   = "x-tappet-max-body"
	// ActivationHeader has the path by which a caller asked for one of OpenWhisk's activations.
	ActivationHeader = "x-tappet-activation"
)

// NewRevision asks for the revision that a rollout is bringing in.
const NewRevision = "new"

// FunctionPrefix starts the path of every call.
const FunctionPrefix = "/function/"

// AsyncPrefix starts the path of an asynchronous call, and CallsPrefix that of a question about one.
const AsyncPrefix, CallsPrefix = "/async-function/", "/calls/"

// ActivationTarget is the path of a request with ActivationHeader. No function can have this name, so a worker of
// an earlier release refuses it.
const ActivationTarget = FunctionPrefix + "-activation"

// SplitTarget splits "/function/NAME[/path][?query]" into the name and what the function sees.
func SplitTarget(target string) (name, rest string, ok bool) {
	name, ok = strings.CutPrefix(target, FunctionPrefix)
	if i := strings.IndexAny(name, "/?"); i >= 0 {
		name, rest = name[:i], name[i:]
	}
	if !strings.HasPrefix(rest, "/") {
		rest = "/" + rest
	}
	return name, rest, ok && name != ""
}

// Prefix returns what the caller wrote to name a function. Stated is the value of PrefixHeader.
func Prefix(stated, function string) string {
	if stated == "" {
		return FunctionPrefix + function
	}
	return strings.TrimSuffix(stated, "/")
}

// Number reads one of our headers. Anything but a whole number from 0 counts as zero.
func Number(text string) int64 {
	n, _ := strconv.ParseUint(text, 10, 48)
	return int64(n)
}
