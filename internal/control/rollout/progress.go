package rollout

import (
	"maps"
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/spec"
)

// Progress is how far a rollout has come. A copy is immutable: its maps are replaced, never changed.
type Progress struct {
	// Generation is being rolled out, or was last. Workers get it at once.
	Generation *Generation
	// ForControllers and ForGateways are what those are served. They are nil until their phase first comes.
	ForControllers, ForGateways *Generation
	// Settled is the last generation that every gateway acked, with no exception for one that timed out.
	Settled *Generation
	// Completed is the last generation that passed every phase, and Took how long that took.
	Completed *Generation
	Took      time.Duration
	// Reachable has those whose walks some gateway may still ask a controller for.
	Reachable []*Generation

	// phase indexes phases, and is len(phases) once all are done.
	phase int
	// settled says that Generation is done, and that every gateway has acked it.
	settled bool
	began   time.Time
	// inUse has the members that some gateway may still send calls to. It is complete once Settled is set.
	inUse map[roster.Key]bool
	// draining has those that the generation leaves out, and wasDraining those that the one before it did.
	draining, wasDraining map[roster.Key]bool
}

// Done reports whether Generation has passed every phase.
func (p *Progress) Done() bool { return p.phase == len(phases) }

// Drained reports whether a member that is draining, or wants to leave, may stop taking calls.
// It is never true of one that we merely do not list: a peer that has already heard of it may be sending it calls.
func (p *Progress) Drained(key roster.Key, leaving bool) bool {
	if key.Role == spec.RoleGateway {
		// No gateway leads to another.
		return leaving
	}
	return p.Settled != nil && !p.inUse[key] && (leaving || p.draining[key])
}

// StaysDrained reports whether a member that another control plane has found drained may remain so,
// while we do not know yet what the gateways use.
func (p *Progress) StaysDrained(key roster.Key) bool { return p.Settled == nil && p.draining[key] }

// IsSettledAt reports whether the rollout has ended with every gateway on this generation.
func (p *Progress) IsSettledAt(g *Generation) bool { return p.settled && p.Generation.ID == g.ID }

// ConcernsMembersSince reports whether some member's link must be told at once of what has happened since earlier.
func (p *Progress) ConcernsMembersSince(earlier *Progress) bool {
	if g := p.Generation; g != earlier.Generation {
		if earlier.Generation == nil || g.Release.GatewaysNeedCatalog || !maps.Equal(p.draining, earlier.draining) {
			return true
		}
		// If no worker needs a new release, they hear of it when it is complete, so that the gateways come first.
		if p.phase == 0 && g.changesCatalogs(earlier.Generation) {
			return true
		}
	}
	if p.Completed == earlier.Completed && p.Settled == earlier.Settled {
		return false
	}
	for key := range earlier.inUse {
		if !p.inUse[key] {
			return true
		}
	}
	return earlier.Completed == nil || earlier.Settled == nil && p.Settled != nil ||
		p.Completed.Release != earlier.Completed.Release
}

func (p *Progress) begin(g *Generation, now time.Time) {
	p.Generation = g
	p.phase = 0
	p.settled = false
	p.began = now
	p.wasDraining = p.draining
	p.draining = keysOf(g, true)
	inUse := keysOf(g, false)
	maps.Copy(inUse, p.inUse)
	p.inUse = inUse
}

func (p *Progress) nextPhase(now time.Time) {
	p.phase++
	switch {
	case p.Done():
		p.Completed = p.Generation
		p.Took = now.Sub(p.began)
	case phases[p.phase] == spec.RoleController:
		p.ForControllers = p.Generation
	default:
		p.ForGateways = p.Generation
	}
}

func keysOf(g *Generation, draining bool) map[roster.Key]bool {
	keys := map[roster.Key]bool{}
	for role, m := range roster.Members(&g.Members) {
		if m.Draining == draining {
			keys[roster.KeyOf(role, *m)] = true
		}
	}
	return keys
}
