package picker

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"tappet/internal/protocol/node"
	"tappet/policy"
)

// unknown sorts after every cost that is known, and before a service that is unreachable.
const unknown = math.MaxFloat64

// ranked is a part of a plan in its order for one call. Its cost is that of its cheapest worker.
type ranked struct {
	units []int
	cost  float64
}

// ranking orders a pick tree for one call.
type ranking struct {
	// key is what the platform strategy hashes: the function's name, or the call's sticky key.
	key string
	// sticky says that the tree is of a policy.StickyPlan, and position where in it the ranking has come to.
	sticky   bool
	position string
	costOn   func(worker string) float64
	// last has the order that each min_latency group last had for this function, as indexes of its children.
	last map[*node.PickTree][]int
}

func (r ranking) rank(tree *node.PickTree) ranked {
	result := ranked{cost: math.Inf(1)}
	if tree.Unit > 0 {
		for _, worker := range tree.Workers {
			result.cost = min(result.cost, r.costOn(worker))
		}
		result.units = []int{tree.Unit}
		return result
	}
	children := make([]ranked, len(tree.Children))
	order := make([]int, len(tree.Children))
	for i, child := range tree.Children {
		children[i] = r.at(i).rank(child)
		order[i] = i
	}
	switch tree.Strategy {
	case policy.MinLatency:
		order = r.cheapestFirst(tree, children, order)
	case policy.Random, policy.Platform:
		r.shuffle(tree, order)
	}
	for _, i := range order {
		result.units = append(result.units, children[i].units...)
		result.cost = min(result.cost, children[i].cost)
	}
	return result
}

// at returns the ranking for a group's child.
func (r ranking) at(child int) ranking {
	if r.sticky {
		r.position += "/" + strconv.Itoa(child)
	}
	return r
}

// identity names a part for the hash. A sticky key goes by its position, since a set's first worker may change.
func (r ranking) identity(part *node.PickTree) string {
	if r.sticky {
		return r.position
	}
	return firstWorker(part)
}

// margin is how much cheaper a child must be to overtake one that was ahead of it, so that near ties do not flap.
const margin = 0.05

func (r ranking) cheapestFirst(tree *node.PickTree, children []ranked, written []int) []int {
	order := r.last[tree]
	if order == nil {
		order = written
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(children[a].cost, children[b].cost) })
		r.last[tree] = order
	}
	overtakes := func(a, b int) bool {
		cost, other := children[a].cost, children[b].cost
		return cost == other && a < b || cost < other*(1-margin) || cost < other && other >= unknown
	}
	for i := 1; i < len(order); i++ {
		// Move it ahead of the first child that it overtakes, so that near ties cannot keep it behind an expensive one.
		if j := slices.IndexFunc(order[:i], func(ahead int) bool { return overtakes(order[i], ahead) }); j >= 0 {
			moved := order[i]
			copy(order[j+1:i+1], order[j:i])
			order[j] = moved
		}
	}
	return order
}

// shuffle is a race in which each child's time is exponential, so that it leads in proportion to its weight.
// Under the platform strategy the draw is a hash of the key and the child.
func (r ranking) shuffle(tree *node.PickTree, order []int) {
	times := make([]float64, len(order))
	for i, child := range tree.Children {
		draw := rand.ExpFloat64()
		if tree.Strategy == policy.Platform {
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(r.key + "\x00" + r.at(i).identity(child)))
			draw = rand.New(rand.NewPCG(hash.Sum64(), 0)).ExpFloat64()
		}
		times[i] = draw / float64(max(child.Weight, 1))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
}

func firstWorker(tree *node.PickTree) string {
	switch {
	case len(tree.Workers) > 0:
		return tree.Workers[0]
	case len(tree.Children) > 0:
		return firstWorker(tree.Children[0])
	}
	return ""
}
