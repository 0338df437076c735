package control

import (
	"context"
	"fmt"
	"time"

	"tappet/discovery"
	"tappet/internal/control/allocate"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
)

const allocateEvery = time.Second

// allocationRound is the allocator's part of the state.
type allocationRound struct {
	// ready says that we have seen enough of the load to lead. result is set while we do.
	ready  bool
	result *allocate.Result
	// problems names the workers whose reports could not be used.
	problems []string
}

// allocate is the one job that has a leader: two plans would pull workers to and fro. It returns when ctx ends.
func (p *Plane) allocate(ctx context.Context) {
	var allocator allocate.Allocator
	ticker := time.NewTicker(allocateEvery)
	defer ticker.Stop()
	last := time.Now()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		elapsed := time.Since(last)
		last = time.Now()
		round := p.allocateOnce(&allocator, p.loop.Snapshot(), elapsed)
		p.loop.post(func(s *state) { s.allocation = round })
	}
}

func (p *Plane) allocateOnce(
	allocator *allocate.Allocator, latest *snapshot.Snapshot, elapsed time.Duration,
) (round allocationRound) {
	g := latest.Rollout.Generation
	if g == nil || !g.Release.UsesAllocator {
		*allocator = allocate.Allocator{}
		return round
	}
	input := allocate.Input{
		Generation: g.ID,
		Script:     g.Script,
		Functions:  g.Release.Functions,
		Scaling:    g.Release.Settings.Scaling,
		Topology:   g.Config.Topology(),
	}
	input.Loads, round.problems = usableLoads(g.Members.Workers, latest.Roster)
	round.ready = allocator.Observe(input, elapsed)
	if !round.ready || latest.Roster.AllocationLeader(p.options.Address, true) != nil {
		return round
	}
	var err error
	if round.result, err = allocator.Allocate(input); err != nil {
		p.options.Log.Error("cannot allocate", "error", err)
	}
	return round
}

// usableLoads leaves out a worker whose figures are out of range, so that it cannot fail the allocation of all.
func usableLoads(workers []discovery.Member, view roster.View) (loads map[string]*spec.Load, problems []string) {
	loads = map[string]*spec.Load{}
	for _, w := range workers {
		s := view.Members[roster.KeyOf(spec.RoleWorker, w)]
		if w.Draining || !s.Linked || s.Load == nil || s.Profile.Platform != nil {
			continue
		}
		if err := allocate.CheckLoad(s.Load); err != nil {
			problems = append(problems, fmt.Sprintf("the worker %q is allocated no instances: it reports %v", w.Label, err))
			continue
		}
		loads[w.Label] = s.Load
	}
	return loads, problems
}
