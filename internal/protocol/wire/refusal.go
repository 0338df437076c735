package wire

import (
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

	// SoonFree stays inside an invoker: a busy instance should be free before a new one could start.
	SoonFree Reason = "soon_free"

	QueueFull  Reason = "queue_full"
	WaitedOut  Reason = "waited_out"
	Draining   Reason = "draining"
	BadOffer   Reason = "bad_offer"
	CannotHold Reason = "cannot_hold_body"

	// The worker cannot run this function, though it may run others.
	NoFunction  Reason = "no_function"
	StartFailed Reason = "start_failed"
	Unreachable Reason = "unreachable"
	Ejected     Reason = "ejected"
	// WrongKind is for another platform's asynchronous call,
	// and PlatformRefused for a status which proves that nothing ran.
	WrongKind       Reason = "wrong_kind"
	PlatformRefused Reason = "platform_refused"

	// Lost is what a proxy reports of an offer whose connection broke.
	Lost Reason = "connection_lost"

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
