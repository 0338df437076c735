package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// QueueConfigFor returns what a gateway is sent with its catalog.
func (s *Snapshot) QueueConfigFor(gateway *link.Report) *spec.QueueConfig {
	return s.Rollout.Generation.Release.QueueConfig(func(t spec.Trigger) bool { return s.runsIn(gateway.Profile.Zone, t) })
}

// runsIn is true of every trigger under "tappet up", which has one gateway.
func (s *Snapshot) runsIn(zone string, t spec.Trigger) bool { return s.Supervised || t.Zone == zone }

// takeOverAfter is how long a gateway that runs triggers may have no link before another is asked to.
const takeOverAfter = 5 * time.Second

// dutyOf returns nil unless the gateway is the one of its zone that is to run the triggers.
// Control planes need not agree on anything for that: one that runs them keeps them, and otherwise the label decides.
func (s *Snapshot) dutyOf(gateway *link.Report) *spec.Duty {
	zone := gateway.Profile.Zone
	inZone := func(t spec.Trigger) bool { return s.runsIn(zone, t) }
	if !slices.ContainsFunc(slices.Collect(maps.Values(s.Rollout.Generation.Release.Triggers)), inZone) {
		return nil
	}
	if !gateway.RunsTriggers && (s.Roster.Time.Before(s.RejoinedAt) || !gateway.Ready) || !gateway.TriggersUntil.IsZero() {
		return nil
	}
	own := roster.KeyOfReport(gateway)
	duty := &spec.Duty{}
	for key, other := range s.Roster.Members {
		if key.Role != spec.RoleGateway || key == own || other.Profile.Zone != zone ||
			s.Keyring.Revoked.Bars(key.Role, key.Label) {
			continue
		}
		comesFirst := cmp.Or(cmp.Compare(key.Label, own.Label), cmp.Compare(key.Address, own.Address)) < 0
		canRun := other.Linked && other.Ready && !other.Leaving && slices.Contains(other.Features, "triggers")
		switch {
		case !other.TriggersUntil.IsZero():
			// After that, a successor may have made those runs, and have been lost itself.
			isFresh := other.Absence < takeOverAfter
			if isFresh && other.TriggersUntil.After(duty.Since) && !gateway.RunsTriggers {
				duty.Since = other.TriggersUntil
			}
		case gateway.RunsTriggers:
			if other.RunsTriggers && other.Linked && comesFirst {
				return nil
			}
		case other.RunsTriggers && !other.Linked && other.Absence > takeOverAfter:
			duty.Unless = append(duty.Unless, key.Address)
		case other.RunsTriggers || canRun && comesFirst:
			return nil
		}
	}
	if len(duty.Unless) > 0 {
		duty.Since = time.Time{}
	}
	slices.Sort(duty.Unless)
	return duty
}

// addQueueProblems covers queues, and triggers that fail or that no gateway runs.
func (s *Snapshot) addQueueProblems(status *admin.Status) {
	running := map[string]bool{}
	for _, gateway := range status.Gateways {
		queue := cmp.Or(gateway.Queue, &spec.QueueStatus{})
		subject := admin.Subject(spec.RoleGateway, gateway.Label)
		for _, problem := range queue.Problems {
			status.AddProblem(admin.ProblemQueue, subject, "the queue of the %s: %s", subject, problem)
		}
		for _, t := range queue.Triggers {
			running[t.Name] = true
			if t.Problem != "" {
				status.AddProblem(admin.ProblemTrigger, t.Name, "the trigger %s on %s: %s", t.Name, gateway.Label, t.Problem)
			}
		}
	}
	// Gateways report within a heartbeat.
	if s.Target == nil || s.Roster.Time.Sub(s.Target.Release.Time) < 2*link.Heartbeat {
		return
	}
	triggers := s.Target.Release.Triggers
	for _, name := range slices.Sorted(maps.Keys(triggers)) {
		if !running[name] {
			status.AddProblem(admin.ProblemTrigger, name,
				"the trigger %s: no gateway that is connected runs it; its zone is %q", name, triggers[name].Zone)
		}
	}
}
