// Package rollout decides who gets a generation when: workers, then controllers, then gateways.
// So nobody is sent a call for something that it has not acknowledged.
//
// A Rollout is a state machine with no I/O, clock or lock. Its owner calls Advance, and carries out the Progress.
package rollout

import (
	"time"

	"tappet/internal/control/roster"
	"tappet/internal/spec"
)

// phases lists who gets a generation, in order.
var phases = []spec.Role{spec.RoleWorker, spec.RoleController, spec.RoleGateway}

// A phase waits for each ack until a timeout, so that one slow member cannot block every change.
const (
	// LinkedTimeout is for a member that has a stream.
	LinkedTimeout = 5 * time.Second
	// UnlinkedTimeout is for a healthy member that has none, and is probably reconnecting.
	UnlinkedTimeout = 3 * time.Second
	// PeerAllowance is added for a member on another control plane. If that one has frozen or been cut off,
	// the member takes this long to notice and to move.
	PeerAllowance = 7 * time.Second
)

// Rollout is not safe for concurrent use. Its zero value is ready.
type Rollout struct {
	progress Progress
	// waitingSince says since when each participant has held up a phase.
	// It outlasts the generation, so one that has timed out holds up no later change either.
	waitingSince map[roster.Key]time.Time
	holdings     map[roster.Key]*holding
	// pullingSince is when an image first held up the phase. A newer generation does not reset it.
	pullingSince time.Time
}

// Advance takes the rollout toward the target as far as it can go now.
func (r *Rollout) Advance(target *Generation, fleet Fleet, now time.Time) Progress {
	r.advance(target, fleet, now)
	r.trackGateways(fleet.Roster, now)
	return r.progress
}

func (r *Rollout) advance(target *Generation, fleet Fleet, now time.Time) {
	if r.waitingSince == nil {
		r.waitingSince = map[roster.Key]time.Time{}
	}
	p := &r.progress
	for {
		if p.Generation == nil || p.Done() && p.Generation.ID != target.ID {
			p.begin(target, now)
		}
		if p.Done() {
			r.settle(fleet, now)
			return
		}
		waiting, maySkip := r.isWaiting(fleet, now)
		switch {
		case !waiting:
			r.pullingSince = time.Time{}
			p.nextPhase(now)
		case maySkip && p.Generation.ID != target.ID:
			// A member, or its peer, may have gone straight to the newer generation, and would never ack this one.
			p.begin(target, now)
		default:
			return
		}
	}
}

// isWaiting reports whether the phase waits for an ack, and whether one of those may never come for this generation.
func (r *Rollout) isWaiting(fleet Fleet, now time.Time) (waiting, maySkip bool) {
	for _, who := range r.progress.participants(phases[r.progress.phase], fleet) {
		if who.Acked {
			delete(r.waitingSince, who.Key)
			if who.Key.Role == spec.RoleWorker && r.waitsForPull(fleet.Roster.Members[who.Key].Report, now) {
				// A newer generation need not wait behind this one. It may even undo it.
				waiting, maySkip = true, true
			}
			continue
		}
		since, known := r.waitingSince[who.Key]
		if !known {
			since = now
			if who.Remote {
				since = now.Add(PeerAllowance)
			}
			r.waitingSince[who.Key] = since
		}
		timeout := UnlinkedTimeout
		if who.Linked {
			timeout = LinkedTimeout
		}
		if now.Sub(since) < timeout {
			waiting = true
			maySkip = maySkip || who.Remote || who.Ahead
		}
	}
	return waiting, maySkip
}

// settle forgets the timeouts of those that have caught up or gone, and notes when every gateway has acked.
// Only then are the members that the generation leaves out released.
func (r *Rollout) settle(fleet Fleet, now time.Time) {
	p := &r.progress
	if len(r.waitingSince) == 0 && p.settled {
		return
	}
	lagging := map[roster.Key]time.Time{}
	hasLaggards := map[spec.Role]bool{}
	for key := range r.waitingSince {
		hasLaggards[key.Role] = true
	}
	for role := range hasLaggards {
		for _, who := range p.participants(role, fleet) {
			if who.Acked {
				continue
			}
			if since, known := r.waitingSince[who.Key]; known {
				lagging[who.Key] = since
			}
		}
	}
	r.waitingSince = lagging
	if !p.settled && !now.Before(fleet.RejoinedAt) && p.gatewaysFollow(fleet) {
		p.settled = true
		p.Settled = p.Generation
		p.inUse = keysOf(p.Generation, false)
	}
}
