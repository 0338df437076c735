package model

import (
	"math/rand/v2"
	"slices"

	"tappet/internal/util/arith"
	"tappet/policy"
)

const (
	// maxExactOrders is how many orders a tag may have before a balanced sample stands in for them.
	maxExactOrders = 24
	// maxSample bounds that sample, unless one group alone has more children.
	maxSample = 120
)

// order is one way through a plan: parts that need no further choice, each exhausted before the next.
type order struct {
	parts  []*policy.Node
	weight float64
}

// fixed reports whether Envoy can walk n with no choice made beforehand.
func fixed(n *policy.Node) bool {
	return len(n.Children) == 0 || n.Controller != "" ||
		(n.Order == policy.Random || n.Order == policy.Platform) && (n.Flat() || amongControllers(n))
}

func amongControllers(n *policy.Node) bool {
	seen := map[string]bool{}
	for _, child := range n.Children {
		if child.Controller == "" || len(child.StandIns) > 0 || seen[child.Controller] {
			return false
		}
		seen[child.Controller] = true
	}
	return true
}

// tree is a plan's groups, down to its fixed parts.
type tree struct {
	part     *policy.Node
	order    policy.Strategy
	children []*tree
	weight   int
}

func treeOf(n *policy.Node) *tree {
	if fixed(n) {
		return &tree{part: n, weight: max(n.Weight, 1)}
	}
	t := groupOf(n.Order, n.Children)
	t.weight = max(n.Weight, 1)
	return t
}

func groupOf(strategy policy.Strategy, nodes []policy.Node) *tree {
	t := &tree{order: strategy, weight: 1}
	for i := range nodes {
		t.children = append(t.children, treeOf(&nodes[i]))
	}
	return t
}

func (t *tree) shuffled() bool { return t.order != policy.BestFirst && len(t.children) > 1 }

func (t *tree) uses(strategy policy.Strategy) bool {
	return t.shuffled() && t.order == strategy || slices.ContainsFunc(t.children,
		func(c *tree) bool { return c.uses(strategy) })
}

func (t *tree) has(part *policy.Node) bool {
	return t.part == part || slices.ContainsFunc(t.children, func(c *tree) bool { return c.has(part) })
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
	period, rotate := t.period(), rotations()
	for range period * max(1, maxExactOrders/period) {
		all = append(all, t.expand(rotate, false))
	}
	return all
}

// permuter orders a group's children. A group leads if no shuffle above it put another first.
type permuter func(group *tree, leads bool) []*tree

// expand makes one order, weighted by the children that it puts first.
// In a sample the groups do not vary independently, so only the first uneven one counts.
func (t *tree) expand(permute permuter, independent bool) order {
	o, weighted := order{weight: 1}, false
	var visit func(t *tree, leads bool)
	visit = func(t *tree, leads bool) {
		if t.part != nil {
			o.parts = append(o.parts, t.part)
		}
		children := t.children
		if t.shuffled() {
			children = permute(t, leads)
			if share, uneven := firstShare(children); uneven && (independent || leads && !weighted) {
				o.weight, weighted = o.weight*share, true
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

// nthPermutations reads k as a number with one digit for each choice.
func nthPermutations(k int) permuter {
	return func(group *tree, _ bool) []*tree {
		left := slices.Clone(group.children)
		var picked []*tree
		for len(left) > 0 {
			i := k % len(left)
			k /= len(left)
			picked = append(picked, left[i])
			left = slices.Delete(left, i, i+1)
		}
		return picked
	}
}

// rotations gives each child the first place in turn, and reshuffles after each full turn.
// The seed is fixed, so that every control plane makes the same sample.
func rotations() permuter {
	type use struct {
		group *tree
		leads bool
	}
	uses := map[use]int{}
	return func(group *tree, leads bool) []*tree {
		k, n := uses[use{group, leads}], len(group.children)
		uses[use{group, leads}]++
		base := slices.Clone(group.children)
		rand.New(rand.NewPCG(uint64(k/n), 0)).Shuffle(n, func(i, j int) { base[i], base[j] = base[j], base[i] })
		return slices.Concat(base[k%n:], base[:k%n])
	}
}
