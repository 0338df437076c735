package diff

import (
	"slices"
	"strings"

	"tappet/internal/analysis/proof"
	"tappet/policy"
)

type set = map[string]bool

// reached is the workers and controllers that a plan offers calls to.
type reached struct {
	workers, controllers, zones set
	terms                       map[terms]bool
	ways                        map[way]bool
}

type terms struct {
	worker, affinity string
	cpu, latency     float64
	calls            int
	share            policy.Share
}

func termsOf(o *policy.Offer) terms {
	return terms{
		o.Worker, strings.Join(o.Rule.Affinity, "\n"), o.Rule.CapacityUsed, o.Rule.MaxLatency, o.Rule.MaxConcurrent, o.Share,
	}
}

type way struct{ worker, controller, standingInFor string }

// differing returns the kept workers of the entries that only one side has.
func differing[K comparable](a, b map[K]bool, kept func(string) bool, worker func(K) string) []string {
	workers := set{}
	for _, side := range []map[K]bool{a, b} {
		for key := range side {
			if a[key] != b[key] && kept(worker(key)) {
				workers[worker(key)] = true
			}
		}
	}
	return keysOf(workers)
}

func reacher(s *proof.System) func(plan policy.Node) reached {
	workerZones, controllerZones := map[string]string{}, map[string]string{}
	for _, w := range s.Workers {
		workerZones[w.Label] = w.Zone
	}
	for _, c := range s.Controllers {
		controllerZones[c.Label] = c.Zone
	}
	return func(plan policy.Node) reached {
		r := reached{set{}, set{}, set{}, map[terms]bool{}, map[way]bool{}}
		r.note(plan, "")
		for label := range r.workers {
			r.zones[workerZones[label]] = true
		}
		for label := range r.controllers {
			r.zones[controllerZones[label]] = true
		}
		delete(r.zones, "")
		delete(r.controllers, "")
		return r
	}
}

func (r reached) note(n policy.Node, standingInFor string) {
	if o := n.Offer; o != nil {
		r.workers[o.Worker] = true
		r.controllers[o.Controller] = true
		r.ways[way{
			o.Worker, o.Controller, standingInFor,
		}] = true
		r.terms[termsOf(o)] = true
	}
	for _, child := range n.Children {
		r.note(child, standingInFor)
	}
	for _, standIn := range n.StandIns {
		r.note(standIn, n.Controller)
	}
}

func (r reached) without(other reached) Reach {
	only := func(a, b set) []string {
		return slices.DeleteFunc(keysOf(a), func(name string) bool { return b[name] })
	}
	return Reach{only(r.workers, other.workers), only(r.controllers, other.controllers), only(r.zones, other.zones)}
}
