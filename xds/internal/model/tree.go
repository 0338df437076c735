package model

import (
	"slices"

	"tappet/policy"
)

// fixed reports whether n compiles to the same attempts in every order, as when one leg's load balancer orders it.
func fixed(n *policy.Node) bool {
	balanced := n.Order == policy.Random || n.Order == policy.Platform || n.Order == policy.LeastLoaded
	return len(n.Children) == 0 || n.Controller != "" || balanced && (n.Flat() || amongControllers(n))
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

// tree is a plan's nested groups. A leaf has a part, which is a fixed node.
type tree struct {
	part     *policy.Node
	strategy policy.Strategy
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
	t := &tree{strategy: strategy, weight: 1}
	for i := range nodes {
		t.children = append(t.children, treeOf(&nodes[i]))
	}
	return t
}

func (t *tree) shuffled() bool { return t.strategy != policy.BestFirst && len(t.children) > 1 }

func (t *tree) uses(strategy policy.Strategy) bool {
	return t.shuffled() && t.strategy == strategy || slices.ContainsFunc(t.children,
		func(c *tree) bool { return c.uses(strategy) })
}

func (t *tree) has(part *policy.Node) bool {
	return t.part == part || slices.ContainsFunc(t.children, func(c *tree) bool { return c.has(part) })
}

// mayLead reports whether a stage's strategy can put the part's block first.
func (t *tree) mayLead(part *policy.Node) bool {
	return t.has(part) && (t.shuffled() || t.children[0].has(part))
}

func (t *tree) offersTo(is func(worker string) bool) bool {
	if t.part != nil {
		for offer := range t.part.Offers() {
			if is(offer.Worker) {
				return true
			}
		}
	}
	return slices.ContainsFunc(t.children, func(c *tree) bool { return c.offersTo(is) })
}
