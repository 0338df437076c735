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

	// There is no room now. With leave to wait, a call is queued instead.
	NoSlot     Reason = "slots"
	NoMemory   Reason = "memory"
	NoCPU      Reason = "cpu"
	NoInstance Reason = "max_instances"
	OverShare  Reason = "share"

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
	// WrongKind is for another platform's asynchronous call, and PlatformRefused for a status which proves that nothing ran.
	WrongKind       Reason = "wrong_kind"
	PlatformRefused Reason = "platform_refused"

	// An idempotent call has failed here, just now or under an earlier offer.
	Failed     Reason = "failed"
	AlreadyRan Reason = "already_ran"
)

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
