package model

import (
	"tappet/internal/util/arith"
	"tappet/policy"
)

const (
	// maxExactOrders is how many orders a tag may have before a balanced sample is used instead.
	maxExactOrders = 24
	// maxSample bounds that sample, unless one group alone has more children.
	maxSample = 120
)

// order is one sequence in which a plan's strategies may offer a call. Each part is tried in full before the next.
// Envoy cannot shuffle groups, so each order becomes a walk, and the route chooses among them by weight.
type order struct {
	parts  []*policy.Node
	weight float64
}

// count is the number of orders, or some number past maxExactOrders.
func (t *tree) count() int {
	n := 1
	for i, child := range t.children {
		n *= child.count()
		if t.shuffled() {
			n *= i + 1
		}
		n = min(n, maxExactOrders+1)
	}
	return n
}

// period is how many orders it takes for every child, at every level, to lead equally often.
func (t *tree) period() int {
	n := 1
	for _, child := range t.children {
		p := child.period()
		n = min(n*p/arith.GCD(n, p), max(maxSample, n, p))
	}
	if t.shuffled() {
		n = min(n*len(t.children), max(maxSample, n, len(t.children)))
	}
	return n
}

// orders returns every order of t or, if there are too many, a sample in which each child leads its fair share.
func (t *tree) orders() []order {
	var all []order
	if n := t.count(); n <= maxExactOrders {
		for k := range n {
			all = append(all, t.expand(nthPermutations(k), true))
		}
		return all
	}
	period := t.period()
	rotate := rotations()
	for range period * max(1, maxExactOrders/period) {
		all = append(all, t.expand(rotate, false))
	}
	return all
}

// expand makes one order, weighted by the children that it puts first.
// In a sample the groups do not vary independently, so only the first uneven one counts.
func (t *tree) expand(permute permuter, independent bool) order {
	o := order{weight: 1}
	weighted := false
	var visit func(t *tree, leads bool)
	visit = func(t *tree, leads bool) {
		if t.part != nil {
			o.parts = append(o.parts, t.part)
		}
		children := t.children
		if t.shuffled() {
			children = permute(t, leads)
			if share, uneven := firstShare(children); uneven && (independent || leads && !weighted) {
				o.weight *= share
				weighted = true
			}
		}
		for i, child := range children {
			visit(child, leads && (i == 0 || !t.shuffled()))
		}
	}
	visit(t, true)
	return o
}

// firstShare is the first child's weight over the mean.
func firstShare(children []*tree) (share float64, uneven bool) {
	total := 0
	for _, child := range children {
		total += child.weight
		uneven = uneven || child.weight != children[0].weight
	}
	return float64(children[0].weight*len(children)) / float64(total), uneven
}
