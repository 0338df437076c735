package history

import (
	"fmt"
	"strings"
)

// Explain tells a violation with all that bears on it.
func (h *History) Explain(v Violation) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "  "+format+"\n", args...) }
	call := h.Calls[v.Call]
	fmt.Fprintf(&text, "promise %d, call %d: %s\n", v.Promise, v.Call, v.Why)
	line("%s with the tag %s at %s, %s, with %s of work: %s %s %s",
		call.Function, call.Tag, call.Gateway, call.Span, call.Work, call.Outcome, call.Controller, call.Worker)
	if call.Step > 0 {
		line("as step %d of a chain", call.Step)
	}
	if call.Detail != "" {
		line("reply: %s", call.Detail)
	}
	for _, run := range h.Runs {
		if run.Call == v.Call {
			line("ran on %s at %.3fs, in an instance from %.3fs", run.Worker, run.At.Seconds(), run.Born.Seconds())
		}
	}
	for i, release := range h.Releases {
		if held := release.heldBy(call.Gateway); held.overlaps(call.Span) {
			line("under release %d, %s: %+v", i+1, held, release.Script[call.Tag])
		}
	}
	for _, f := range h.Faults {
		if f.overlaps(Span{call.From - 5*lag, call.To}) {
			line("near %s", f)
		}
	}
	line("the machine left it %d ms", h.CPUTime(call.Span).Milliseconds())
	return text.String()
}
