package workload

import (
	"maps"
	"slices"

	"tappet/policy"
)

// Omissions lists what the calls are subject to on real workers, but not in a simulation.
func (w *Workload) Omissions() []string {
	found := map[string]bool{}
	note := func(applies bool, what string) {
		if applies {
			found[what] = true
		}
	}
	var visit func(n policy.Node)
	visit = func(n policy.Node) {
		note(n.Order == policy.MinLatency, "min_latency acts as best_first")
		note(n.Order == policy.LeastLoaded, "least_loaded counts every call on a worker, whatever its tag")
		if o := n.Offer; o != nil {
			note(o.Rule.CapacityUsed > 0, "capacity_used always holds")
			note(o.Rule.MaxLatency > 0, "max_latency always holds")
			note(len(o.Rule.Affinity) > 0, "affinity always holds")
			note(o.Share != policy.Share{}, "a controller's share of a worker is not limited")
		}
		for _, child := range n.Children {
			visit(child)
		}
	}
	for _, plan := range w.expand(w.project.Workers).plans {
		for _, stage := range plan.Stages {
			visit(policy.Node{Order: stage.Order, Children: stage.Blocks})
		}
	}
	for name := range w.times {
		f := w.project.Functions[name]
		note(f.CPU > 0, "a function's cpu takes no room")
		note(!f.Sticky.IsZero(), "no call has a sticky key")
		for _, worker := range w.project.Workers {
			note(f.Memory > 0 && worker.Memory == 0, "a worker that states no memory has no limit")
		}
	}
	return slices.Sorted(maps.Keys(found))
}
