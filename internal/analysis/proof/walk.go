package proof

import (
	"slices"

	"tappet/policy"
)

// passed is an offer that a call must be refused at. Findings share the tail of this list.
type passed struct {
	offer *policy.Offer
	// eager says that an idle worker accepts it.
	eager bool
	// onWorker is the one before it on the same worker, and eagerOnWorker counts the eager ones among those and itself.
	earlier, onWorker *passed
	eagerOnWorker     int
}

// walk goes through a plan under one state of the controllers, with what comes before the current offer.
type walk struct {
	*search
	zone string
	down []string
	// bounding has it find floors, for which it does not count on stand-ins coming first.
	bounding bool

	last   *passed
	lastOn map[string]*passed
	// full counts the workers that must be full for a call to get this far.
	full int
}

func (s *search) try(w walk, plan policy.Plan) {
	w.search = s
	w.lastOn = map[string]*passed{}
	w.visit(Tree(plan))
}

func (w *walk) live(n policy.Node) (policy.Strategy, []policy.Node) {
	if n.Controller != "" && slices.Contains(w.down, n.Controller) {
		return policy.Random, n.StandIns
	}
	return n.Order, n.Children
}

func (w *walk) visit(n policy.Node) {
	w.spent++
	if w.hopeless() {
		return
	}
	if n.Offer != nil {
		w.consider(*n.Offer)
		return
	}
	order, children := w.live(n)
	mark, full := w.last, w.full
	for i, child := range children {
		w.visit(child)
		if order == policy.BestFirst && i < len(children)-1 {
			w.pass(child)
		}
	}
	for ; w.last != mark; w.last = w.last.earlier {
		w.lastOn[w.last.offer.Worker] = w.last.onWorker
	}
	w.full = full
}

// hopeless takes one off, since the wanted offer's own worker may be among those counted.
func (w *walk) hopeless() bool {
	if !w.single {
		return false
	}
	floor, known := w.floor[""]
	if w.bounding {
		return known && w.full-1 >= floor
	}
	best := w.found[""]
	return best != nil && len(w.down)+len(w.drained)+w.full-1 >= best.size
}

func (w *walk) pass(n policy.Node) {
	if w.bounding && slices.Contains(w.down, n.Controller) {
		return
	}
	_, children := w.live(n)
	for _, child := range children {
		w.pass(child)
	}
	w.spent++
	if n.Offer == nil || !w.runs(w.call, n.Offer.Worker) {
		return
	}
	p := &passed{offer: n.Offer, eager: len(required(*n.Offer)) == 0, earlier: w.last, onWorker: w.lastOn[n.Offer.Worker]}
	if p.onWorker != nil {
		p.eagerOnWorker = p.onWorker.eagerOnWorker
	}
	if p.eager {
		p.eagerOnWorker++
		if p.eagerOnWorker == 1 {
			w.full++
		}
	}
	w.last = p
	w.lastOn[n.Offer.Worker] = p
}

func (w *walk) consider(offer policy.Offer) {
	key, given, wanted := w.want(offer)
	if !wanted || !w.runs(w.call, offer.Worker) {
		return
	}
	full := w.full
	own := w.lastOn[offer.Worker]
	if own != nil && own.eagerOnWorker > 0 {
		full--
	}
	if w.bounding {
		if floor, known := w.floor[key]; !known || full < floor {
			w.floor[key] = full
		}
		return
	}
	size := len(w.down) + len(w.drained) + full
	best := w.found[key]
	if best != nil && size >= best.size {
		return
	}
	load, ok := w.gather(offer, given)
	loaded := load.Calls > given.Calls
	for p := own; p != nil && ok; p = p.onWorker {
		if w.accepts(*p.offer, load) {
			load, ok = w.squeeze(load, *p.offer, offer)
			loaded = true
		}
	}
	if !ok && w.affinityMayHelp(offer, own, given) {
		w.doubt = min(w.doubt, size+1)
	}
	f := &finding{size: size, offer: offer, zone: w.zone, down: w.down, before: w.last}
	if loaded {
		f.size = size + 1
		f.load = &load
	}
	if ok && (best == nil || f.size < best.size) {
		w.found[key] = f
	}
}

// affinityMayHelp reports whether some mix of running calls that was not tried might bring a call to the offer after
// all.
func (w *walk) affinityMayHelp(offer policy.Offer, earlier *passed, given Load) bool {
	involved := len(required(offer)) > 0
	for p := earlier; p != nil; p = p.onWorker {
		involved = involved || slices.ContainsFunc(p.offer.Rule.Affinity, func(entry string) bool {
			return !slices.Contains(offer.Rule.Affinity, entry)
		})
	}
	return involved && w.possible(offer, given.Running...)
}

// squeeze adds to a worker's load until it refuses one offer, if it can then still accept the other.
func (s *System) squeeze(load Load, refused, accepted policy.Offer) (Load, bool) {
	hot, costly, busy, spent := load, load, load, load
	hot.CPU = max(load.CPU, refused.Rule.CapacityUsed)
	costly.Cost = accepted.Rule.MaxLatency
	if costly.Cost == 0 {
		costly.Cost = refused.Rule.MaxLatency + 1
	}
	busy.Calls = max(load.Calls, refused.Rule.MaxConcurrent)
	spent.Spent = append(slices.Clip(load.Spent), refused.Controller)
	spent.Calls = max(load.Calls, len(load.Running)+len(spent.Spent))
	for _, next := range []Load{hot, costly, busy, spent} {
		if !s.accepts(refused, next) && s.accepts(accepted, next) {
			return next, true
		}
	}
	return load, false
}
