package history

import "time"

// The allowances. docs/design/faults.md gives the reason for each. None may be moved to fit a result.
const (
	// Slack is how long a call may wait beside an idle worker, and how long an admitted one may take to start.
	Slack = 250 * time.Millisecond
	// lag is how long news takes to be acted on, on a busy machine:
	// a closed connection, a version that Envoy has acknowledged, or an instance that has begun to listen.
	lag = time.Second
	// pickerTime is how long a gateway waits for its picker.
	pickerTime = 200 * time.Millisecond
	// A frozen member gets no new call after avoidedAfter, and holds none for longer than heldAtMost.
	// If it thaws within harmlessFreeze, it loses none.
	avoidedAfter   = 4 * time.Second
	heldAtMost     = 10 * time.Second
	harmlessFreeze = 4 * time.Second
	// reservedForGone is how long a worker may keep slots for a gateway that can no longer answer:
	// its tickets stand for 2 s, and a slot that is granted to one is reserved for 1 s.
	reservedForGone = 3 * time.Second
	// readingHolds is how long a platform's load counts as known. Its invoker asks every second.
	readingHolds = 3 * time.Second
)

// Ample is a number of slots that a campaign's callers are too few to fill.
const Ample = 500
