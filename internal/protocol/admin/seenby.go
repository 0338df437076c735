package admin

import (
	"maps"
	"slices"
	"strings"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/allocate"
	"tappet/internal/spec"
)

// SeenBy returns the status with all the members, and with nothing of any function but those that owns is true of.
func (s Status) SeenBy(owns func(function string) bool) Status {
	s.Workers = slices.Clone(s.Workers)
	for i, w := range s.Workers {
		if w.Load != nil {
			s.Workers[i].Load = loadSeenBy(*w.Load, owns)
		}
	}
	s.Gateways = slices.Clone(s.Gateways)
	for i, gateway := range s.Gateways {
		if gateway.Queue != nil {
			queue := *gateway.Queue
			queue.Blocked = keepKeys(queue.Blocked, owns)
			queue.Triggers = keep(queue.Triggers, func(t spec.TriggerStatus) bool { return owns(t.Function) })
			s.Gateways[i].Queue = &queue
		}
	}
	s.Functions = keep(s.Functions, func(f allocate.Function) bool { return owns(f.Name) })
	s.Rollouts = keep(s.Rollouts, func(r Rollout) bool { return owns(r.Function) })
	verdicts := []proof.Result{}
	for _, result := range s.Invariants {
		seen := proof.Result{Name: result.Name, Verdict: result.Verdict}
		if result.Scenario != "" {
			seen.Scenario = "a project's token is not shown why"
		}
		verdicts = append(verdicts, seen)
	}
	s.Invariants = verdicts
	s.ProblemDetails = keep(s.ProblemDetails, func(p Problem) bool {
		return p.Kind == ProblemDown || p.Kind == ProblemQueue ||
			(p.Kind == ProblemFunction || p.Kind == ProblemCannotStart) && owns(p.Subject)
	})
	s.Problems = []string{}
	for _, p := range s.ProblemDetails {
		s.Problems = append(s.Problems, p.Text)
	}
	return s
}

func loadSeenBy(all spec.Load, owns func(function string) bool) *spec.Load {
	ownsRevision := func(key string) bool {
		function, _, _ := strings.Cut(key, "@")
		return owns(function)
	}
	// It is made anew, so that a field which is added later stays hidden.
	return &spec.Load{
		Running: all.Running, Queued: all.Queued, Slots: all.Slots, CPUPercent: all.CPUPercent,
		MemoryUsed: all.MemoryUsed, Memory: all.Memory, CPUs: all.CPUs, Uptime: all.Uptime, Latencies: all.Latencies,
		Instances: keepKeys(all.Instances, owns),
		Problems:  keepKeys(all.Problems, owns),
		Functions: keepKeys(all.Functions, owns),
		Progress:  keepKeys(all.Progress, owns),
		Revisions: keepKeys(all.Revisions, ownsRevision),
		Checking:  keep(all.Checking, owns),
		Kept:      keepKeys(all.Kept, owns),
		Rollouts:  keepKeys(all.Rollouts, owns),
	}
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

func keepKeys[T any](all map[string]T, wanted func(string) bool) map[string]T {
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key string, _ T) bool { return !wanted(key) })
	return kept
}
