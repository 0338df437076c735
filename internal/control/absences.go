package control

import (
	"context"
	"slices"
	"sync"
	"time"

	"tappet/discovery"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/internal/util/backoff"
)

// absences remembers when members could take no calls. They get no offer then, so no journal says why a call passed
// them.
type absences struct {
	mu      sync.Mutex
	members map[roster.Name]*attendance
}

type attendance struct {
	profile spec.Profile
	// periods are oldest first, and each lasts until the next.
	periods []period
}

// period has an empty why while the member takes calls.
type period struct {
	since time.Time
	why   string
}

const (
	keptPeriods = 16
	keptGoneFor = time.Hour
	gone        = "gone"
)

// noteAbsences returns when ctx ends.
func (p *Plane) noteAbsences(ctx context.Context) {
	for noted := int64(-1); ; {
		latest, err := p.loop.await(ctx, func(s *snapshot.Snapshot) bool { return s.TopologyRevision != noted })
		if err != nil {
			return
		}
		began := time.Now()
		p.absences.note(latest.Topology, began)
		noted = latest.TopologyRevision
		if debounce(time.Since(began), len(latest.Topology.Workers)) > 0 {
			backoff.Sleep(ctx, time.Second)
		}
	}
}

func whyAbsent(m *discovery.Member) string {
	switch {
	case m.Address == "" && m.Draining:
		return gone
	case m.Draining:
		return "drained"
	case !m.Healthy:
		return "down"
	}
	return ""
}

func (a *absences) note(topology discovery.Topology, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	listed := make(map[roster.Name]*attendance, len(a.members))
	for role, m := range roster.Members(&topology) {
		name := roster.Name{Role: role, Label: m.Label}
		if listed[name] = a.members[name]; listed[name] == nil {
			listed[name] = &attendance{}
		}
		listed[name].profile = m.Profile
		listed[name].enter(whyAbsent(m), now)
	}
	for name, member := range a.members {
		if listed[name] == nil && now.Sub(member.enter(gone, now)) < keptGoneFor {
			listed[name] = member
		}
	}
	a.members = listed
}

// enter returns since when the member has been in this state.
func (m *attendance) enter(why string, now time.Time) time.Time {
	if len(m.periods) == 0 || m.periods[len(m.periods)-1].why != why {
		m.periods = append(m.periods[max(0, len(m.periods)+1-keptPeriods):], period{now, why})
	}
	return m.periods[len(m.periods)-1].since
}

// whyAbsentAt is empty for a member that took calls then, or is not known to have been there.
func (a *absences) whyAbsentAt(name roster.Name, t time.Time) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if member := a.members[name]; member != nil {
		for _, p := range slices.Backward(member.periods) {
			if !p.since.After(t) {
				return p.why
			}
		}
	}
	return ""
}

// whole returns the topology as if nobody were absent, and whether anybody has been since t.
func (a *absences) whole(t time.Time) (_ discovery.Topology, anyAbsent bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	profiles := map[spec.Role][]spec.Profile{}
	for name, member := range a.members {
		profiles[name.Role] = append(profiles[name.Role], member.profile)
		last := member.periods[len(member.periods)-1]
		anyAbsent = anyAbsent || last.why != "" || last.since.After(t)
	}
	return topologies.Listed(profiles[spec.RoleWorker], profiles[spec.RoleController]), anyAbsent
}
