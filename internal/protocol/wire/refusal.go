package wire

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// Reason is why a worker refused a call. It is the value of RefusedHeader, and a metric's label.
type Reason string

// The reasons. The empty one means that the call was not refused.
const (
	// The offer's rule does not hold.
	OverConcurrency Reason = "max_concurrent_invocations"
	OverCapacity    Reason = "capacity_used"
	OverLatency     Reason = "max_latency"
	NoAffinity      Reason = "affinity"
	// NotWarm is for an offer that wants more than the worker has.
	NotWarm Reason = "not_warm"

	// There is no room now. With leave to wait, a call is queued instead.
	NoSlot     Reason = "slots"
	NoMemory   Reason = "memory"
	NoCPU      Reason = "cpu"
	NoInstance Reason = "max_instances"
	OverShare  Reason = "share"

	// SoonFree is never a refusal: a busy instance should be free before a new one could start.
	SoonFree Reason = "soon_free"

	QueueFull  Reason = "queue_full"
	WaitedOut  Reason = "waited_out"
	Draining   Reason = "draining"
	BadOffer   Reason = "bad_offer"
	CannotHold Reason = "cannot_hold_body"
	// Abandoned is for a call that its proxy may have given up, after a stall.
	Abandoned Reason = "abandoned"
	// Unprocessed is for a call that its function has turned away in HTTP/2. It may come back to the same worker.
	Unprocessed Reason = "unprocessed"

	// The worker cannot run this function, though it may run others.
	NoFunction  Reason = "no_function"
	StartFailed Reason = "start_failed"
	Unreachable Reason = "unreachable"
	Ejected     Reason = "ejected"
	// NoRevision is for a call that asks for a revision which the worker does not serve.
	NoRevision Reason = "no_revision"
	// WrongKind is for another platform's asynchronous call,
	// and PlatformRefused for a status which proves that nothing ran.
	WrongKind       Reason = "wrong_kind"
	PlatformRefused Reason = "platform_refused"
	// BadCredentials is for a platform that does not accept the worker's.
	BadCredentials Reason = "credentials"

	// Lost is what a proxy reports of an offer whose connection broke.
	Lost Reason = "connection_lost"

	// Exhausted is a proxy's own answer when it has nowhere left to offer a call.
	// NotReached is a gateway's, for a ticket that did not get to its next hop.
	Exhausted  Reason = "exhausted"
	NotReached Reason = "not_reached"
	// An idempotent call has failed here, just now or under an earlier offer.
	Failed     Reason = "failed"
	AlreadyRan Reason = "already_ran"
)

// LacksRoom reports whether the reason ends when some instance does.
func (r Reason) LacksRoom() bool { return r == NoMemory || r == NoCPU }

// WorthWaiting reports whether the reason ends when some other call does.
func (r Reason) WorthWaiting() bool {
	return r == NoSlot || r == NoMemory || r == NoCPU || r == NoInstance || r == OverShare
}

// Why is the value of WhyHeader: one short line of printable ASCII.
func Why(worker, problem string) string {
	const longest = 500
	why := strconv.QuoteToASCII(fmt.Sprintf("; on %s: %.*s", worker, longest, problem))
	return strings.ReplaceAll(why[1:len(why)-1], `\"`, `"`)
}

// Full reports whether the reason holds for every function that is offered under the same rule.
func (r Reason) Full() bool { return r == NoSlot || r == OverConcurrency || r == OverCapacity }

// HiddenFromTickets reports whether a worker may give the reason to a call although it would grant the call's ticket.
func (r Reason) HiddenFromTickets() bool {
	return r == OverLatency || r == CannotHold || r == Unreachable || r == StartFailed || r == PlatformRefused ||
		r == BadCredentials || r == NoRevision
}

// CountedMark, in RanHeader, says that some worker has counted the call's arrival for the allocator.
const CountedMark = "counted"

// Mark is the entry in RanHeader of a worker on which an idempotent call has failed.
func Mark(worker string) string { return hex.EncodeToString([]byte(worker)) }

// ShowsFailure reports whether a RanHeader has a Mark.
func ShowsFailure(marks string) bool {
	for mark := range strings.SplitSeq(marks, ",") {
		if _, err := hex.DecodeString(mark); err == nil && mark != "" {
			return true
		}
	}
	return false
}

// UnfitMark is that of a worker which refused the call for a reason that is HiddenFromTickets.
func UnfitMark(worker string) string { return "-" + Mark(worker) }
