package control

import (
	"context"
	"time"

	"tappet/internal/control/allocate"
	"tappet/internal/spec"
)

const allocateEvery = time.Second

// allocate is the one job that has a leader: two plans would pull workers to and fro. It returns when ctx ends.
func (p *Plane) allocate(ctx context.Context) {
	var allocator allocate.Allocator
	ticker := time.NewTicker(allocateEvery)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		input, elapsed := p.allocationInput(), time.Since(last)
		last = time.Now()
		if input == nil {
			allocator = allocate.Allocator{}
		}
		ready := input != nil && allocator.Observe(*input, elapsed)
		p.mu.Lock()
		p.canAllocate = ready
		leads := ready && p.allocatingPeer() == nil
		p.mu.Unlock()
		var result *allocate.Result
		if leads {
			var err error
			if result, err = allocator.Allocate(*input); err != nil {
				p.options.Log.Error("cannot allocate", "error", err)
			}
		}
		p.mu.Lock()
		if result != nil || p.allocated != nil {
			p.allocated = result
			p.orders.fire()
			p.news.fire()
		}
		p.mu.Unlock()
	}
}

// allocatingPeer returns the leader, unless that is us:
// of those that are ready and that we hear, the one with the lowest address.
// So each side of a cut link has its own, and needs no Consul to find it.
func (p *Plane) allocatingPeer() (leader *share) {
	lowest := p.options.Address
	for address, peer := range p.roster.peers {
		if peer.CanAllocate && (address < lowest || leader == nil && !p.canAllocate) {
			leader, lowest = peer, address
		}
	}
	return leader
}

// allocation is the leader's last, or nil.
func (p *Plane) allocation() *allocate.Result {
	if leader := p.allocatingPeer(); leader != nil {
		return leader.Allocation
	}
	return p.allocated
}

// allocationInput is nil if no function asks for the allocator.
func (p *Plane) allocationInput() *allocate.Input {
	p.mu.Lock()
	defer p.mu.Unlock()
	g := p.rollout.generation
	if g == nil || !g.release.allocated {
		return nil
	}
	r := g.release
	input := &allocate.Input{
		Generation: g.id,
		Script:     r.script,
		Functions:  r.Functions,
		Scaling:    r.Settings.Scaling,
		Topology:   g.config.Topology(),
		Loads:      map[string]*spec.Load{},
	}
	for _, w := range g.members.Workers {
		s := p.roster.members[keyOf(spec.RoleWorker, w)]
		if !w.Draining && s != nil && s.linked && s.Load != nil && s.Profile.Platform == nil {
			input.Loads[w.Label] = s.Load
		}
	}
	return input
}
