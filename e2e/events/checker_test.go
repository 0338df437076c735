package events

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/queued"
)

// story is what a campaign saw of one accepted call.
type story struct {
	id, tag    string
	idempotent bool
	// starts has the worker of each run, as the function saw it.
	starts []string
	// ends has each final state that a gateway told of. It is empty for a call that none knew.
	ends []queued.Call
}

// kill is the time in which a gateway or a worker was being killed.
type kill struct{ from, to time.Time }

// judge returns the promise that the call's story breaks, or "".
func judge(s story, kills []kill) string {
	if len(s.ends) == 0 {
		return "it was lost"
	}
	end := s.ends[0]
	isExplained := slices.ContainsFunc(kills,
		func(k kill) bool { return !end.Started.After(k.to) && !end.Ended.Before(k.from) })
	switch {
	case slices.ContainsFunc(s.ends, func(c queued.Call) bool { return c.State != end.State || !c.Ended.Equal(end.Ended) }):
		return "it ended twice"
	case slices.ContainsFunc(s.starts, func(worker string) bool { return s.tag != "" && worker != s.tag }):
		return "it ran where its tag forbids"
	case len(s.starts) > 1 && !s.idempotent:
		return "it started twice"
	case end.State == queued.Succeeded && len(s.starts) == 0:
		return "it succeeded without a run"
	case end.State == queued.Unknown && !isExplained:
		return "it is unknown without a kill"
	case end.State != queued.Succeeded && (end.State != queued.Unknown || s.idempotent):
		return fmt.Sprint("it is ", end.State)
	}
	return ""
}

// mustCatchPlanted spoils the story of a call that has succeeded in every way that the checker knows.
func mustCatchPlanted(t *testing.T, good story) {
	ending := func(state queued.State) []queued.Call {
		end := good.ends[0]
		end.State = state
		return []queued.Call{end}
	}
	for want, spoil := range map[string]func(*story){
		"lost":           func(s *story) { s.ends = nil },
		"started twice":  func(s *story) { s.starts = slices.Repeat(s.starts, 2) },
		"without a run":  func(s *story) { s.starts = nil },
		"ended twice":    func(s *story) { s.ends = slices.Concat(s.ends, ending(queued.Unknown)) },
		"tag forbids":    func(s *story) { s.tag = "elsewhere" },
		"without a kill": func(s *story) { s.ends = ending(queued.Unknown) },
		"it is expired":  func(s *story) { s.ends = ending(queued.Expired) },
	} {
		spoilt := good
		spoil(&spoilt)
		if got := judge(spoilt, []kill{{}}); !strings.Contains(got, want) {
			t.Errorf("planted %q, and the checker says %q", want, got)
		}
	}
}
