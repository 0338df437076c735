package proof

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/policy"
)

const never = math.MaxInt / 4

// oracle tries every state through the reference interpreter. It shares no reasoning with the prover.
type oracle struct{ *System }

// occupancy is one worker's state. spent has a bit for each controller whose share is used up.
type occupancy struct {
	calls   int
	hot     bool
	spent   uint
	running []string
	// busyFor is the controller that carried a running call.
	busyFor string
}

func (o oracle) admits(offer policy.Offer, at occupancy) bool {
	carrier := slices.IndexFunc(o.Controllers, func(c discovery.Member) bool { return c.Label == offer.Controller })
	for _, entry := range offer.Rule.Affinity {
		if slices.Contains(at.running, strings.TrimPrefix(entry, "!")) == (entry[0] == '!') {
			return false
		}
	}
	return at.calls < o.workers[offer.Worker].Slots &&
		(offer.Rule.MaxConcurrent == 0 || at.calls < offer.Rule.MaxConcurrent) &&
		(offer.Rule.CapacityUsed == 0 || !at.hot) &&
		(offer.Share == policy.Share{} || at.spent&(1<<carrier) == 0) &&
		(!offer.Share.OneCall || at.busyFor != offer.Controller)
}

// network is a plan under one state of the controllers, of which size are not up.
type network struct {
	plan policy.Plan
	down map[string]bool
	size int
}

// networks yields every gateway zone with every controller up, dead or drained.
func (o oracle) networks(tag string) iter.Seq[network] {
	return func(yield func(network) bool) {
		for code := range int(math.Pow(3, float64(len(o.Controllers)))) {
			n, topology := network{down: map[string]bool{}}, policy.Topology{Workers: o.Topology.Workers}
			for _, c := range o.Controllers {
				n.down[c.Label], n.size = code%3 == 1, n.size+min(code%3, 1)
				topology.Controllers = append(topology.Controllers, policy.Controller{
					Label: c.Label, Zone: c.Zone, Down: code%3 == 2,
				})
				code /= 3
			}
			for _, zone := range append([]string{"elsewhere"}, someZones...) {
				n.plan = o.Parsed.Plan(tag, &topology, zone)
				if !yield(n) {
					return
				}
			}
		}
	}
}

func offersTo(worker string, plan policy.Plan) []policy.Offer {
	return slices.DeleteFunc(slices.Collect(offersOf(plan)), func(o policy.Offer) bool { return o.Worker != worker })
}

// affinities returns each set of tags that can be running on the worker, as calls come and go.
func (o oracle) affinities(worker string) [][]string {
	offers := map[string][]policy.Offer{}
	for _, tag := range someTags {
		offers[tag] = offersTo(worker, o.Parsed.Plan(tag, &o.Topology, ""))
	}
	states := [][]string{nil}
	for i := 0; i < len(states); i++ {
		for _, tag := range someTags {
			next := slices.DeleteFunc(slices.Clone(states[i]), func(running string) bool { return running == tag })
			if len(next) == len(states[i]) &&
				slices.ContainsFunc(offers[tag], func(of policy.Offer) bool {
					return o.admits(of, occupancy{calls: len(next), running: next})
				}) {
				next = slices.Sorted(slices.Values(append(next, tag)))
			}
			if !slices.ContainsFunc(states, func(known []string) bool { return slices.Equal(known, next) }) {
				states = append(states, next)
			}
		}
	}
	return states
}

// occupancies lists the states of a worker that has the base's calls and any others. The base comes first.
func (o oracle) occupancies(worker string, base occupancy) []occupancy {
	all := []occupancy{base}
	for _, running := range o.affinities(worker) {
		if len(base.running) > 0 && !slices.Contains(running, base.running[0]) {
			continue
		}
		for spent := range uint(1) << len(o.Controllers) {
			least := len(running) + bits.OnesCount(spent)
			for calls := least; calls <= max(least, 2); calls++ {
				all = append(all, occupancy{calls, false, spent, running, base.busyFor}, occupancy{
					calls, true, spent, running, base.busyFor,
				})
			}
		}
	}
	return all
}

// arrivals returns the fewest facts that bring a call to the worker, by each controller and share.
// Any other worker is idle or full: whatever load it has, being full refuses no less.
func (o oracle) arrivals(tag, worker string, base occupancy) map[arrival]int {
	fewest := map[arrival]int{}
	own := offersTo(worker, o.Parsed.Plan(tag, &o.Topology, ""))
	if len(own) == 0 {
		return fewest
	}
	occupancies, index := o.occupancies(worker, base), func(label string) uint { return uint(label[1] - '0') }
	for n := range o.networks(tag) {
		own, answers := offersTo(worker, n.plan), map[string]bool{}
		for i, at := range occupancies {
			var answer []byte
			for _, of := range own {
				answer = append(answer, map[bool]byte{true: 1}[o.admits(of, at)])
			}
			if answers[string(answer)] {
				continue
			}
			answers[string(answer)] = true
			for full := range uint(1) << len(o.Workers) {
				for _, of := range n.plan.Candidates(policy.State{Down: n.down, Accepts: func(of policy.Offer) bool {
					return full&(1<<index(of.Worker)) == 0 && o.admits(of, map[bool]occupancy{true: at}[of.Worker == worker])
				}}) {
					key, size := arrival{of.Controller, of.Share.OneCall}, n.size+bits.OnesCount(full)+min(i, 1)
					if old, known := fewest[key]; of.Worker == worker && (!known || size < old) {
						fewest[key] = size
					}
				}
			}
		}
	}
	return fewest
}

type arrival struct {
	controller string
	oneCall    bool
}

func (o oracle) forbids(i spec.Invariant, worker, controller string) bool {
	w, c := *o.workers[worker], o.controllers[controller]
	if p := i.NeverOn; p != nil {
		return p.HasWorker(w.Profile) || c != nil && p.HasController(c.Profile)
	}
	if p := i.OnlyIn; len(p.Controllers) > 0 {
		return c != nil && !p.HasController(c.Profile)
	}
	return !i.OnlyIn.HasWorker(w.Profile) || c != nil && len(i.OnlyIn.Zones) > 0 && !slices.Contains(i.OnlyIn.Zones,
		c.Zone)
}

// smallest returns the size of the smallest scenario that breaks only_in, never_on or never_together.
func (o oracle) smallest(i spec.Invariant) int {
	best := never
	for _, w := range o.Workers {
		for by, size := range o.arrivals(i.Tag, w.Label, occupancy{}) {
			if len(i.NeverTogether) == 0 && o.forbids(i, w.Label, by.controller) {
				best = min(best, size)
			}
		}
		for n, first := range i.NeverTogether {
			for by, size := range o.arrivals(first, w.Label, occupancy{}) {
				for _, more := range o.arrivals(i.NeverTogether[1-n], w.Label, occupancy{
					calls: 1, running: []string{first}, busyFor: by.controller,
				}) {
					best = min(best, size+more)
				}
			}
		}
	}
	return best
}

// fails reports whether some single loss, by death or by draining, leaves an idle system with no worker for the tag.
func (o oracle) fails(i spec.Invariant) bool {
	scenarios := []spec.Places{{}}
	for _, m := range slices.Concat(o.Workers, o.Controllers) {
		lost := map[spec.Loss]spec.Places{
			spec.LoseWorker: {Workers: []string{m.Label}}, spec.LoseController: {Controllers: []string{m.Label}},
		}
		if m.Zone != "" {
			lost[spec.LoseZone] = spec.Places{Zones: []string{m.Zone}}
		}
		for _, kind := range i.Survives {
			scenarios = append(scenarios, lost[kind])
		}
	}
	for _, lost := range scenarios {
		workers, controllers := o.among(lost)
		for _, zone := range someZones {
			for _, at := range []Situation{
				{GatewayZone: zone, DownWorkers: workers, DownControllers: controllers},
				{GatewayZone: zone, DrainedWorkers: workers, DrainedControllers: controllers},
			} {
				if len(o.Candidates(Call{Tag: i.Tag}, at)) == 0 {
					return true
				}
			}
		}
	}
	return false
}
