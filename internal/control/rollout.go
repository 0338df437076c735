package control

import (
	"slices"
	"time"

	"tappet/internal/spec"
)

// stages is who gets a generation, in order. Nobody is sent calls for something that it has not acknowledged.
var stages = []spec.Role{spec.RoleWorker, spec.RoleController, spec.RoleGateway}

const (
	// A stage waits this long for somebody who has a stream, and this long for somebody who should have one.
	linkedDeadline, unlinkedDeadline = 5 * time.Second, 3 * time.Second
	// Somebody on a peer gets this much more. If the peer has frozen or been cut off,
	// it takes that long to notice and to move.
	silentPeer = 7 * time.Second
)

// rollout is how far the newest generation that has been handed out has come.
type rollout struct {
	generation *generation
	// stage indexes stages, and is len(stages) once all are done.
	stage int
	began time.Time
	// behind says since when each participant has kept a stage waiting.
	// One that is overdue holds up no later change either.
	behind map[memberKey]time.Time
	// inUse holds the members that some gateway may still lead to. It is complete once any rollout has finished.
	inUse    map[memberKey]bool
	finished bool
	// draining has those that the generation leaves out, and wasDraining those that the one before did.
	draining, wasDraining map[memberKey]bool
	// settled is the last generation that every gateway held, with no exception for laggards.
	settled *generation
}

func newRollout() rollout {
	return rollout{behind: map[memberKey]time.Time{}, inUse: map[memberKey]bool{}}
}

func (r *rollout) done() bool { return r.stage == len(stages) }

// participant is somebody that a stage waits for.
type participant struct {
	key                   memberKey
	holds, linked, remote bool
}

// advance takes the rollout as far as it can go now.
func (p *Plane) advance(now time.Time) {
	r := &p.rollout
	for p.target != nil {
		if r.generation == nil || r.done() && r.generation.id != p.target.id {
			p.begin(now)
		}
		if r.done() {
			p.tidy()
			return
		}
		waiting, onPeer := p.waiting(stages[r.stage], now)
		switch {
		case !waiting:
			p.nextStage(now)
		case onPeer && r.generation.id != p.target.id:
			// The peer may have gone straight to the newer generation, and would never hand out this one.
			p.begin(now)
		default:
			return
		}
	}
}

func (p *Plane) begin(now time.Time) {
	r := &p.rollout
	r.generation, r.stage, r.began, r.wasDraining = p.target, 0, now, r.draining
	r.use()
	// Those for whom nothing changes hear of it last, so that the gateways do not wait behind them.
	if r.generation.release.helped ||
		slices.ContainsFunc(p.participants(spec.RoleWorker), func(who participant) bool { return !who.holds }) {
		p.orders.fire()
	}
}

func (r *rollout) use() {
	r.draining = map[memberKey]bool{}
	for role, members := range byRole(&r.generation.members) {
		for _, m := range *members {
			if m.Draining {
				r.draining[keyOf(role, m)] = true
			} else {
				r.inUse[keyOf(role, m)] = true
			}
		}
	}
}

func (p *Plane) nextStage(now time.Time) {
	r := &p.rollout
	r.stage++
	switch {
	case r.done():
		clear(r.inUse)
		r.use()
		r.finished = true
		p.orders.fire()
		p.metrics.rollouts.Observe(now.Sub(r.began).Seconds())
		p.options.Log.Debug("rolled out", "version", r.generation.release.Version,
			"generation", r.generation.id, "took", now.Sub(r.began))
	case stages[r.stage] == spec.RoleController:
		p.xds.ServeControllers(r.generation.config)
	default:
		p.xds.ServeGateways(r.generation.config)
	}
}

func (p *Plane) waiting(role spec.Role, now time.Time) (waiting, onPeer bool) {
	behind := p.rollout.behind
	for _, who := range p.participants(role) {
		if who.holds {
			delete(behind, who.key)
			continue
		}
		if behind[who.key].IsZero() {
			behind[who.key] = now
			if who.remote {
				behind[who.key] = now.Add(silentPeer)
			}
		}
		deadline := unlinkedDeadline
		if who.linked {
			deadline = linkedDeadline
		}
		if now.Sub(behind[who.key]) < deadline {
			waiting, onPeer = true, onPeer || who.remote
		}
	}
	return waiting, onPeer
}

// tidy forgives the laggards that have caught up or gone, and lets controllers drop what no gateway asks for.
func (p *Plane) tidy() {
	r := &p.rollout
	lagging := map[memberKey]time.Time{}
	gatewaysHold := true
	for _, role := range stages {
		for _, who := range p.participants(role) {
			if since, known := r.behind[who.key]; known && !who.holds {
				lagging[who.key] = since
			}
			gatewaysHold = gatewaysHold && (role != spec.RoleGateway || who.holds)
		}
	}
	r.behind = lagging
	if gatewaysHold && r.settled != r.generation {
		r.settled = r.generation
		p.xds.Settled(r.generation.config)
	}
}

// participants lists those of a role that calls may reach. A member that is down learns the generation when it returns.
func (p *Plane) participants(role spec.Role) []participant {
	var keys []memberKey
	if role == spec.RoleGateway {
		keys = p.gateways()
	} else {
		for _, m := range *byRole(&p.topology)[role] {
			if m.Healthy && !m.Draining && !m.Direct() && p.rollout.inUse[keyOf(role, m)] {
				keys = append(keys, keyOf(role, m))
			}
		}
	}
	participants := make([]participant, len(keys))
	for i, key := range keys {
		participants[i] = p.participant(key, p.rollout.generation)
	}
	return participants
}

// isPrepared reports whether a worker already has all that the generation would give it.
func (p *Plane) isPrepared(key memberKey, s *sighting, g *generation) bool {
	profile, isSet := p.profiles[key.memberName]
	// An order to drain may still be on its way.
	mayDrain := s.Drained || p.rollout.draining[key] || p.rollout.wasDraining[key]
	return s.CatalogID == g.release.catalogID && !mayDrain && (!isSet || profile.Equal(s.Profile))
}

// gateways lists those whose Envoy or supervisor has a stream.
func (p *Plane) gateways() []memberKey {
	var keys []memberKey
	for key, s := range p.roster.members {
		if key.role == spec.RoleGateway && s.linked && s.Ready && !s.Leaving && p.roster.streams[key] == nil {
			keys = append(keys, key)
		}
	}
	for key := range p.roster.streams {
		if key.role == spec.RoleGateway {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *Plane) participant(key memberKey, g *generation) participant {
	who := participant{key: key}
	if key.role == spec.RoleWorker {
		if s := p.roster.members[key]; s != nil && s.linked {
			who = participant{key, s.Generation == g.id || p.isPrepared(key, s, g), true, s.remote}
		}
		return who
	}
	for _, proxy := range p.roster.proxiesOf(key) {
		who = participant{key, who.holds || proxy.Generation == g.id, true, who.remote || proxy.remote}
	}
	return who
}
