package history

import (
	"fmt"
	"strings"
)

// Promise is one of the four, by its number.
type Promise int

const (
	Permitted Promise = iota + 1
	AtMostOnce
	TurnedAwayLast
	NoNeedlessFailure
)

// Violation is a call that broke a promise.
type Violation struct {
	Promise Promise
	Call    int
	Why     string
}

// Verdict is what Check found. Every call is held to the first two promises, whatever the faults.
type Verdict struct {
	Calls, Faults int
	// Strict counts the calls for which no error would have been excused,
	// and StrictInFault those of them that met some fault.
	Strict, StrictInFault int
	// Servable counts the calls that could not have been turned away.
	Servable int
	// Repeated counts the calls that started more than once.
	Repeated   int
	Excused    map[Outcome]int
	Violations []Violation
}

func (v *Verdict) count(c *circumstances) {
	if !c.exposed() {
		v.Strict++
		if len(c.open) > 0 {
			v.StrictInFault++
		}
	}
	if c.servable() {
		v.Servable++
	}
	if len(c.runs) > 1 {
		v.Repeated++
	}
}

func (v Verdict) String() string {
	return fmt.Sprintf("%d calls, %d faults, %d violations\n"+
		"%d calls had no excuse for any error, %d of them during a fault; %d had none for no_worker\n"+
		"%d started more than once; failed and excused: %v",
		v.Calls, v.Faults, len(v.Violations), v.Strict, v.StrictInFault, v.Servable, v.Repeated, v.Excused)
}

// Explain tells a violation with all that bears on it.
func (h *History) Explain(v Violation) string {
	var text strings.Builder
	call := h.Calls[v.Call]
	fmt.Fprintf(
		&text,
		"promise %d, call %d: %s\n  %s with the tag %s at %s, %s: %s %s %s %s\n",
		v.Promise,
		v.Call,
		v.Why,
		call.Function,
		call.Tag,
		call.Gateway,
		call.Span,
		call.Outcome,
		call.Controller,
		call.Worker,
		call.Detail,
	)
	for _, run := range h.Runs {
		if run.Call == v.Call {
			fmt.Fprintf(&text, "  ran on %s at %.3fs\n", run.Worker, run.At.Seconds())
		}
	}
	for _, release := range h.Releases {
		replaced, seen := release.Replaced[call.Gateway]
		if release.Offered <= call.To && (!seen || replaced+lag >= call.From) {
			fmt.Fprintf(&text, "  under %v\n", release.Script[call.Tag])
		}
	}
	for _, f := range h.Faults {
		if f.overlaps(Span{call.From - 5*lag, call.To}) {
			fmt.Fprintf(&text, "  near %s\n", f)
		}
	}
	return text.String()
}
