package proof

import (
	"fmt"
	"slices"
	"strconv"

	"tappet/internal/spec"
	"tappet/policy"
)

// Enforcing returns the system as it is served: each only_in and never_on filters the plans, except those named.
func (s *System) Enforcing(unenforced []string) *System {
	written := s.asWritten()
	fences := NewFences(s.Content, written.Parsed, unenforced)
	served := New(s.Content, fences.On(s.Site), s.Site)
	served.fences = fences
	served.Unenforced = unenforced
	return served
}

// asWritten returns the system with plans that no invariant filters.
func (s *System) asWritten() *System {
	if s.fences == nil {
		return s
	}
	if s.written == nil {
		s.written = New(s.Content, s.fences.release.Parsed, s.Site)
	}
	return s.written
}

// placeClaim identifies where an invariant keeps calls, whatever it says of gateways.
func placeClaim(i spec.Invariant) string {
	i.Gateways = false
	return Claim(i)
}

// enforced returns the placeClaim of each invariant that filters the plans.
func (s *System) enforced() map[string]bool {
	claims := map[string]bool{}
	skipped := setOf(s.Unenforced)
	for _, i := range s.Invariants {
		if s.fences != nil && i.Confines() && !skipped[i.Name] {
			claims[placeClaim(i)] = true
		}
	}
	return claims
}

// NotHeld names the only_in and never_on invariants that would not be enforced if the system were stored after
// before, which may be nil. Members that an invariant already leaves out do not count against it.
// Otherwise the next apply would let them in.
func (s *System) NotHeld(before *System) (names []string) {
	var enforced map[string]bool
	if before != nil {
		enforced = before.enforced()
	}
	written := s.asWritten()
	for _, i := range s.Invariants {
		if !i.Confines() || written.confined(i, spec.Places{}).Verdict == Holds {
			continue
		}
		if !enforced[placeClaim(i)] || written.confined(i, before.asWritten().barredReached(i)).Verdict != Holds {
			names = append(names, i.Name)
		}
	}
	return names
}

// Exclusion is a member that the script would give calls, and that an invariant keeps out of some tags' plans.
type Exclusion struct {
	Role      spec.Role `json:"role"`
	Label     string    `json:"label"`
	Invariant string    `json:"invariant"`
	Tags      []string  `json:"tags"`
}

func (e Exclusion) String() string {
	quoted := make([]string, len(e.Tags))
	for i, tag := range e.Tags {
		quoted[i] = strconv.Quote(tag)
	}
	return fmt.Sprintf("the %s %q gets no calls tagged %s, since that would break the invariant %q",
		e.Role, e.Label, List(quoted), e.Invariant)
}

// Exclusions lists them for these tags.
func (s *System) Exclusions(tags ...string) (all []Exclusion) {
	if s.fences == nil {
		return nil
	}
	places := map[[3]string]int{}
	note := func(role spec.Role, label, tag string, barring *spec.Invariant) {
		if barring == nil {
			return
		}
		key := [3]string{string(role), label, barring.Name}
		n, known := places[key]
		if !known {
			n = len(all)
			places[key] = n
			all = append(all, Exclusion{Role: role, Label: label, Invariant: barring.Name})
		}
		if !slices.Contains(all[n].Tags, tag) {
			all[n].Tags = append(all[n].Tags, tag)
		}
	}
	bars := s.fences.on(s.Site)
	for _, tag := range tags {
		if s.fences.byTag[tag] == nil {
			continue
		}
		// A few workers stand for all, so only a tag that leaves somebody out costs a whole plan.
		few := s.fences.release.Parsed.Plan(tag, s.sample(1, spec.Places{}, tag), "")
		if _, some := firstOffer(few, func(o policy.Offer) bool {
			return bars.ExcludesWorker(tag, o.Worker) || bars.ExcludesController(tag, o.Controller)
		}); !some {
			continue
		}
		for o := range offersOf(s.fences.release.Parsed.Plan(tag, &s.Topology, "")) {
			note(spec.RoleWorker, o.Worker, tag, bars.barringWorker(tag, o.Worker))
			note(spec.RoleController, o.Controller, tag, bars.barringController(tag, o.Controller))
		}
	}
	return all
}
