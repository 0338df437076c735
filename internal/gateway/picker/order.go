package picker

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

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

// ranking is one call's.
type ranking struct {
	function string
	costOn   func(worker string) float64
	// last has the order that each min_latency group last had for this function, as indexes of its children.
	last map[*node.PickTree][]int
}

func (r ranking) rank(o *node.PickTree) ranked {
	result := ranked{cost: math.Inf(1)}
	if o.Unit > 0 {
		for _, worker := range o.Workers {
			result.cost = min(result.cost, r.costOn(worker))
		}
		result.units = []int{o.Unit}
		return result
	}
	children, order := make([]ranked, len(o.Children)), make([]int, len(o.Children))
	for i, child := range o.Children {
		children[i], order[i] = r.rank(child), i
	}
	switch o.Strategy {
	case policy.MinLatency:
		order = r.cheapestFirst(o, children, order)
	case policy.Random, policy.Platform:
		r.shuffle(o, order)
	}
	for _, i := range order {
		result.units, result.cost = append(result.units, children[i].units...), min(result.cost, children[i].cost)
	}
	return result
}

// margin is how much cheaper a child must be to overtake one that was ahead of it, so that near ties do not flap.
const margin = 0.05

func (r ranking) cheapestFirst(o *node.PickTree, children []ranked, written []int) []int {
	order := r.last[o]
	if order == nil {
		order = written
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(children[a].cost, children[b].cost) })
		r.last[o] = order
	}
	overtakes := func(a, b int) bool {
		cost, other := children[a].cost, children[b].cost
		return cost == other && a < b || cost < other*(1-margin) || cost < other && other >= unknown
	}
	for i := 1; i < len(order); i++ {
		// It passes the first that it overtakes, so that a row of near ties cannot keep it behind a dear one.
		if j := slices.IndexFunc(order[:i], func(ahead int) bool { return overtakes(order[i], ahead) }); j >= 0 {
			moved := order[i]
			copy(order[j+1:i+1], order[j:i])
			order[j] = moved
		}
	}
	return order
}

// shuffle is a race in which each child's time is exponential, so that it leads in proportion to its weight.
// Under the platform strategy the draw is a hash of the function and the child.
func (r ranking) shuffle(o *node.PickTree, order []int) {
	times := make([]float64, len(order))
	for i, child := range o.Children {
		draw := rand.ExpFloat64()
		if o.Strategy == policy.Platform {
			hash := fnv.New64a()
			_, _ = hash.Write([]byte(r.function + "\x00" + firstWorker(child)))
			draw = rand.New(rand.NewPCG(hash.Sum64(), 0)).ExpFloat64()
		}
		times[i] = draw / float64(max(child.Weight, 1))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
}

func firstWorker(o *node.PickTree) string {
	switch {
	case len(o.Workers) > 0:
		return o.Workers[0]
	case len(o.Children) > 0:
		return firstWorker(o.Children[0])
	}
	return ""
}
