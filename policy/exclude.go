package policy

import (
	"slices"

	"tappet/policy/internal/syntax"
)

// Excluder names members that a tag's plan must leave out, its followup included. It must be safe for concurrent use.
type Excluder interface {
	ExcludesWorker(tag, label string) bool
	ExcludesController(tag, label string) bool
}

// Excluding returns the script with plans that leave those members out. With nil, it leaves nobody out.
func (s *Script) Excluding(excluder Excluder) *Script {
	return &Script{tags: s.tags, byName: s.byName, excluder: excluder}
}

// plannerFor plans as if the controllers that the tag excludes had not joined. They still take their share of a worker.
func (s *Script) plannerFor(tag string, topology *Topology, gatewayZone string) planner {
	p := newPlanner(topology, gatewayZone)
	if s.excluder == nil {
		return p
	}
	p.excludes = func(worker string) bool { return s.excluder.ExcludesWorker(tag, worker) }
	excluded := func(c Controller) bool { return s.excluder.ExcludesController(tag, c.Label) }
	p.carriers = slices.DeleteFunc(slices.Clone(p.up), excluded)
	p.hasControllers = slices.ContainsFunc(topology.Controllers, func(c Controller) bool { return !excluded(c) })
	return p
}

// Reaches reports whether the tag's plan would have an offer for the worker, among these controllers.
// It makes no plan for a tag that does not select the worker.
func (s *Script) Reaches(name string, worker Worker, controllers []Controller) bool {
	if tag := s.byName[name]; tag != nil {
		followup := s.byName[DefaultTag]
		if !selectedBy(tag, &worker) && (!tag.FollowsDefault || followup == nil || !selectedBy(followup, &worker)) {
			return false
		}
		if s.excluder == nil && len(controllers) == 0 && offersPlainly(tag, &worker) {
			return true
		}
	}
	return slices.ContainsFunc(s.Plan(name, &Topology{[]Worker{worker}, controllers}, "").Stages, func(stage Stage) bool {
		for range (Node{Children: stage.Blocks}).Offers() {
			return true
		}
		return false
	})
}

// offersPlainly reports whether a block that names no controller has an offer for the worker.
func offersPlainly(tag *syntax.Tag, w *Worker) bool {
	for _, block := range tag.Blocks {
		for i := range block.Items {
			if item := &block.Items[i]; block.Controller == "" && selects(item, w) && unenforceable(item.Rule, *w) == "" {
				return true
			}
		}
	}
	return false
}

func selectedBy(tag *syntax.Tag, w *Worker) bool {
	for _, block := range tag.Blocks {
		for i := range block.Items {
			if selects(&block.Items[i], w) {
				return true
			}
		}
	}
	return false
}
