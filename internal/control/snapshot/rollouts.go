package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/admin"
	"tappet/internal/scheduling/canary"
	"tappet/internal/spec"
)

// Rollouts judges the target's rollouts on what workers last reported.
func (s *Snapshot) Rollouts() (rollouts []admin.Rollout) {
	if s.Target == nil {
		return nil
	}
	for _, name := range s.Target.Release.Rolling() {
		rollouts = append(rollouts, s.judgeRollout(name, s.Target.Release.Functions[name]))
	}
	return rollouts
}

func (s *Snapshot) judgeRollout(name string, f spec.Function) admin.Rollout {
	r := admin.Rollout{
		Function: name, Revision: f.Revision(), Previous: f.Rolling.Previous.Revision(),
		Step: f.Rolling.Step + 1, Steps: f.Rollout.Steps, Since: f.Rolling.Since,
	}
	zones := map[string]admin.RolloutZone{}
	for _, w := range s.Topology.Workers {
		seen := s.Roster.Members[roster.KeyOf(spec.RoleWorker, w)]
		if seen.Report == nil || seen.Load == nil {
			continue
		}
		load := seen.Load.Rollouts[name]
		if !load.Since.Equal(r.Since) {
			continue
		}
		if load.Stopped != "" && r.Abort == "" {
			r.Abort = fmt.Sprintf("on %s: %s", w.Label, load.Stopped)
		}
		if load.Cramped {
			r.Cramped = append(r.Cramped, w.Label)
		}
		zone := zones[w.Zone]
		zone.Name = w.Zone
		zone.Percent, _ = f.PercentIn(w.Zone)
		zone.New = canary.Sum(zone.New, load.New)
		zone.Old = canary.Sum(zone.Old, load.Old)
		zones[w.Zone] = zone
	}
	for _, zone := range slices.Sorted(maps.Keys(zones)) {
		r.Zones = append(r.Zones, zones[zone])
	}
	verdict, why := judgeZones(*f.Rollout, r.Zones)
	if verdict == canary.Over && r.Abort == "" {
		r.Abort = why
	}
	r.Awaits = awaited(r, *f.Rollout, s.Roster.Time)
	if r.Awaits == "" && verdict == canary.Unsure {
		r.Awaits = "more calls, since " + why
	}
	return r
}

// judgeZones judges each zone alone, since one may fail among many that do not, and then all together.
func judgeZones(limits spec.Rollout, zones []admin.RolloutZone) (worst canary.Verdict, why string) {
	var next, old spec.Tally
	for _, zone := range zones {
		if verdict, reason := canary.Judge(limits, zone.New, zone.Old); verdict > worst {
			worst = verdict
			why = fmt.Sprintf("in the zone %q %s", zone.Name, reason)
		}
		next = canary.Sum(next, zone.New)
		old = canary.Sum(old, zone.Old)
	}
	// Zones differ in speed, so times are compared only within one.
	next.Took = nil
	if verdict, reason := canary.Judge(limits, next, old); verdict > worst {
		return verdict, reason
	}
	return worst, why
}

// awaited says what the step still waits for, or returns "".
func awaited(r admin.Rollout, limits spec.Rollout, now time.Time) string {
	step := r.Steps[r.Step-1]
	calls := 0
	for _, zone := range r.Zones {
		if step.Covers(zone.Name) {
			calls += zone.New.Calls
		}
	}
	switch left := r.Since.Add(step.Hold).Sub(now); {
	case step.Hold == 0:
		return `"tappet rollout promote ` + r.Function + `"`
	case left > 0:
		return fmt.Sprintf("the end of its hold, in %s", left.Round(time.Second))
	case calls < limits.MinCalls && step.Percent > 0:
		return fmt.Sprintf("more calls: the new revision has had %d of %d", calls, limits.MinCalls)
	}
	return ""
}
