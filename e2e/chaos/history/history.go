// Package history holds what callers and functions recorded during a campaign, and checks it against the four promises.
//
// It has its own small model of a script, and imports none of the code that it judges.
package history

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Time counts from the start of the campaign. One process takes every reading.
type Time = time.Duration

// Never is the time of what has not happened.
const Never Time = math.MaxInt64 / 2

// History is one campaign.
type History struct {
	Layout   Layout
	Releases []Release
	Faults   []Fault
	// Calls and Runs are numbered by their place.
	Calls []Call
	Runs  []Run
	// Hiccups are the times in which the machine did not run a thread that was due.
	Hiccups []Span
	// Contention is the time that a thread with work to do would have waited for a core.
	Contention []Span
	// Readings has the CPU loads that each platform told its invoker, oldest first.
	Readings map[string][]Reading
}

// Reading is a CPU load.
type Reading struct {
	At      Time
	Percent int
}

// Release is a script, and when gateways may have held it.
type Release struct {
	Script Script
	// Offered is when it was first sent to a control plane.
	Offered Time
	// Replaced says when each gateway was seen to hold a later one for good.
	Replaced map[string]Time
	// Superseded says when the apply of a later one exited with 0, for each gateway that was known to be serving.
	Superseded map[string]Time
}

// Outcome is how a call ended: one of these, or the code of one of Tappet's errors.
type Outcome string

// The outcomes that the checker tells apart. No fault excuses any other.
const (
	Served         Outcome = "served"
	NoWorker       Outcome = "no_worker"
	ConnectionLost Outcome = "connection_lost"
	FunctionFailed Outcome = "function_failed"
	// NoReply is for a connection to the gateway that failed, and BrokenOff for one that failed in the middle of a reply.
	NoReply   Outcome = "no_reply"
	BrokenOff Outcome = "broken_off"
	// NotReached is for a step of a chain that had failed before it.
	NotReached Outcome = "not_reached"
)

// Call is what a caller recorded. A chain is one call for each step, in order, and each has the whole chain's span.
type Call struct {
	Span
	Gateway, Tag, Function string
	Idempotent             bool
	// Step counts from 1 in a chain. Of a step, the reply names only the worker.
	Step int
	// Work is how long the function was asked to take.
	Work    time.Duration
	Outcome Outcome
	// Worker, Controller and Run are what the reply said, if it was served.
	// Detail is the reply with its headers, if it failed or was slow.
	Worker, Controller string
	Run                int
	Detail             string
}

// Run is what a function recorded before it did anything for a call.
type Run struct {
	Call   int
	Worker string
	At     Time
	// End is when it had done its work. It is zero if there was none to do, or if it was killed first.
	End Time
	// Born is when its instance started.
	Born Time
}

// Effect is what a fault may do to calls.
type Effect int

const (
	// Harmless excuses nothing.
	Harmless Effect = iota
	// Withdraws is for a drain or an orderly stop. Its parts need take no new call, and must lose none.
	Withdraws
	// Stalls is for a pause of a proxy's supervisor. Its parts may be found unreachable, and must lose no call.
	Stalls
	// Freezes is for a pause of an Envoy or an invoker. It is like Stalls, but a long one may lose calls.
	Freezes
	// Kills may lose the calls that its parts held at that moment, and makes them unreachable until they are back.
	Kills
	// Cuts may lose the calls that cross its links, and makes what is behind them unreachable.
	Cuts
)

// Fault is one thing that was done to the system, harmful or not.
type Fault struct {
	// Span lasts until the control planes have its parts back.
	Span
	Name   string
	Effect Effect
	// Parts are labels, or made by Link and Instance.
	Parts []string
	// Struck is when it had been done, and Mended when it had been undone.
	Struck, Mended Time
	// Restarted is when a new process was started for it, or zero.
	Restarted Time
	// Barred is for a drain: the time in which it was confirmed and not yet lifted.
	Barred Span
}

func (f Fault) String() string {
	return fmt.Sprintf("%s %s, %s (struck %.3fs, mended %.3fs)",
		f.Name, f.Parts, f.Span, f.Struck.Seconds(), f.Mended.Seconds())
}

// Link names the link of a member's host, or of a zone.
func Link(of string) string { return "link of " + of }

// Instance names a function's process on a worker.
func Instance(worker, function string) string { return function + " on " + worker }

func (f *Fault) touchesInstanceOn(worker string) bool {
	return slices.ContainsFunc(f.Parts, func(part string) bool { return strings.HasSuffix(part, Instance(worker, "")) })
}
