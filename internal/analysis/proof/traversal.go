package proof

import (
	"slices"

	"tappet/policy"
)

// passed is an earlier offer, which must refuse the call. These form a linked list, whose tail findings share.
type passed struct {
	offer *policy.Offer
	// idleAccepts says that an idle worker accepts it, so the worker must be full for the call to pass.
	idleAccepts bool
	// earlier is the previous offer, and onWorker the previous one to the same worker. idleAcceptsOnWorker counts how
	// many offers to this worker so far, this one included, have idleAccepts.
	earlier, onWorker   *passed
	idleAcceptsOnWorker int
}

// traversal visits a plan's offers with some controllers down, and tracks the offers that precede the current one.
type traversal struct {
	*search
	zone string
	down []string
	// bounding makes it compute lower bounds (search.floor) in place of scenarios. It then ignores earlier stand-ins.
	bounding bool

	last   *passed
	lastOn map[string]*passed
	// full counts the workers that must be full for a call to get this far.
	full int
}

func (s *search) try(w traversal, plan policy.Plan) {
	w.search = s
	w.lastOn = map[string]*passed{}
	w.visit(Tree(plan))
}

func (w *traversal) live(n policy.Node) (policy.Strategy, []policy.Node) {
	if n.Controller != "" && slices.Contains(w.down, n.Controller) {
		return policy.Random, n.StandIns
	}
	return n.Order, n.Children
}

func (w *traversal) visit(n policy.Node) {
	w.spent++
	if w.cannotImprove() {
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

// cannotImprove reports whether nothing further on can beat the best scenario so far. It subtracts one, since the
// wanted offer's own worker may be among those counted as full.
func (w *traversal) cannotImprove() bool {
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

func (w *traversal) pass(n policy.Node) {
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
	p := &passed{
		offer:       n.Offer,
		idleAccepts: len(required(*n.Offer)) == 0,
		earlier:     w.last,
		onWorker:    w.lastOn[n.Offer.Worker],
	}
	if p.onWorker != nil {
		p.idleAcceptsOnWorker = p.onWorker.idleAcceptsOnWorker
	}
	if p.idleAccepts {
		p.idleAcceptsOnWorker++
		if p.idleAcceptsOnWorker == 1 {
			w.full++
		}
	}
	w.last = p
	w.lastOn[n.Offer.Worker] = p
}

func (w *traversal) consider(offer policy.Offer) {
	key, given, wanted := w.want(offer)
	if !wanted || !w.runs(w.call, offer.Worker) {
		return
	}
	full := w.full
	own := w.lastOn[offer.Worker]
	if own != nil && own.idleAcceptsOnWorker > 0 {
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
	load, ok := w.admitRequired(offer, given)
	loaded := load.Calls > given.Calls
	for p := own; p != nil && ok; p = p.onWorker {
		if w.accepts(*p.offer, load) {
			load, ok = w.loadUntilRefused(load, *p.offer, offer)
			loaded = true
		}
	}
	if !ok && w.affinityMayHelp(offer, own, given) {
		w.smallestMissed = min(w.smallestMissed, size+1)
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
func (w *traversal) affinityMayHelp(offer policy.Offer, earlier *passed, given Load) bool {
	involved := len(required(offer)) > 0
	for p := earlier; p != nil; p = p.onWorker {
		involved = involved || slices.ContainsFunc(p.offer.Rule.Affinity, func(entry string) bool {
			return !slices.Contains(offer.Rule.Affinity, entry)
		})
	}
	return involved && w.possible(offer, given.Running...)
}

// loadUntilRefused raises a worker's load so that it refuses one offer and still accepts the other, if it can.
func (s *System) loadUntilRefused(load Load, refused, accepted policy.Offer) (Load, bool) {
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
