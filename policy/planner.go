package policy

import (
	"cmp"
	"slices"

	"tappet/policy/internal/syntax"
)

// everyWorker stands in for a default tag that the script leaves out.
var everyWorker = &syntax.Tag{Name: DefaultTag, Strategy: BestFirst, Blocks: []syntax.Block{{
	Strategy: BestFirst, Items: []syntax.Item{{IsSet: true, Strategy: Platform}},
}}}

// Plan returns the offers for calls with the given tag that arrive at a gateway in gatewayZone, which may be empty.
// A tag that the script lacks has none.
func (s *Script) Plan(name string, topology *Topology, gatewayZone string) Plan {
	return s.plan(name, s.plannerFor(name, topology, gatewayZone))
}

// tagOrDefault returns nil for a tag that the script lacks, unless it is the default tag.
func (s *Script) tagOrDefault(name string) *syntax.Tag {
	if s.byName[name] == nil && name == DefaultTag {
		return everyWorker
	}
	return s.byName[name]
}

func (s *Script) plan(name string, p planner) Plan {
	tag := s.tagOrDefault(name)
	if tag == nil {
		return Plan{}
	}
	plan := Plan{Stages: []Stage{p.stage(tag, anyZone)}}
	if followup := s.byName[DefaultTag]; tag.FollowsDefault && followup != nil {
		plan.Stages = append(plan.Stages, p.stage(followup, p.followupZones(tag)))
	}
	return plan
}

type planner struct {
	topology    *Topology
	gatewayZone string
	// up holds the controllers that are not down, sorted by label, and carriers those of them that the tag may use.
	up, carriers   []Controller
	hasControllers bool
	excludes       func(worker string) bool
	// keepsPositions is for a StickyPlan.
	keepsPositions bool
}

func newPlanner(topology *Topology, gatewayZone string) planner {
	p := planner{topology: topology, gatewayZone: gatewayZone, hasControllers: len(topology.Controllers) > 0}
	p.excludes = func(string) bool { return false }
	for _, c := range topology.Controllers {
		if !c.Down {
			p.up = append(p.up, c)
		}
	}
	slices.SortFunc(p.up, func(a, b Controller) int { return cmp.Compare(a.Label, b.Label) })
	p.carriers = p.up
	return p
}

// zoneFilter reports whether workers in a zone may be used.
type zoneFilter func(zone string) bool

func anyZone(string) bool { return true }

// followupZones keeps a tag's followup in the zones of its "same" controllers.
// A zone that is not known admits nothing, since guessing could send a call where it must not go.
func (p planner) followupZones(tag *syntax.Tag) zoneFilter {
	var zones []string
	for _, block := range tag.Blocks {
		if block.Controller != "" && block.Tolerance == syntax.TolerateSame {
			controller, _ := p.topology.controller(block.Controller)
			zones = append(zones, controller.Zone)
		}
	}
	if zones == nil {
		return anyZone
	}
	return func(zone string) bool { return zone != "" && slices.Contains(zones, zone) }
}

func (p planner) stage(tag *syntax.Tag, zones zoneFilter) Stage {
	stage := Stage{Tag: tag.Name, Order: tag.Strategy}
	for _, block := range tag.Blocks {
		stage.Blocks = append(stage.Blocks, p.block(block, zones))
	}
	return stage
}

func (p planner) block(block syntax.Block, zones zoneFilter) Node {
	var nodes []Node
	for _, pool := range p.pools(block, zones) {
		node := p.reach(block, pool)
		node.Weight = pool.weight
		nodes = append(nodes, node)
	}
	if p.keepsPositions && block.Strategy == Platform && len(nodes) > 1 {
		return inPosition(nodes)
	}
	return group(block.Strategy, nodes...)
}

// reach takes the workers of a min_latency pool one by one,
// so that neither zones nor controllers come before their costs.
func (p planner) reach(block syntax.Block, pl pool) Node {
	switch {
	case pl.order == MinLatency && len(pl.members) > 1:
		var nodes []Node
		for _, m := range pl.members {
			nodes = append(nodes, p.reach(block, pool{members: []member{m}}))
		}
		return group(MinLatency, nodes...)
	case block.Controller != "":
		return p.throughNamed(block, pl)
	}
	return p.throughAny(pl)
}

// pool is a group of workers that one proxy tries one after another.
type pool struct {
	members []member
	order   Strategy
	// localFirst puts the workers in the walking proxy's zone before the others.
	localFirst bool
	weight     int
}

type member struct {
	*Worker
	rule *Rule
}

// pools returns a pool for each item. A list of workers that all take the same way there is one pool.
func (p planner) pools(block syntax.Block, zones zoneFilter) []pool {
	weighted := !hasSet(block)
	var pools []pool
	for _, item := range block.Items {
		next := pool{members: p.members(item, zones), order: item.Strategy, localFirst: item.IsSet}
		if weighted && len(next.members) > 0 {
			next.weight = next.members[0].Weight
		}
		pools = append(pools, next)
	}
	if walkedApart(block, p.hasControllers) {
		return pools
	}
	whole := pool{order: block.Strategy}
	seen := map[string]bool{}
	for _, single := range pools {
		for _, m := range single.members {
			if seen[m.Label] {
				return pools
			}
			seen[m.Label] = true
			whole.members = append(whole.members, m)
		}
	}
	return []pool{whole}
}

func hasSet(block syntax.Block) bool {
	return slices.ContainsFunc(block.Items, func(item syntax.Item) bool { return item.IsSet })
}

// walkedApart reports whether each item of the block is a pool of its own.
// A least_loaded list is one pool, since only a proxy that has all its workers can compare their loads.
func walkedApart(block syntax.Block, hasControllers bool) bool {
	return hasSet(block) || hasControllers && block.Controller == "" && block.Strategy != LeastLoaded
}

func (p planner) members(item syntax.Item, zones zoneFilter) []member {
	var members []member
	for i := range p.topology.Workers {
		w := &p.topology.Workers[i]
		if selects(&item, w) && zones(w.Zone) && unenforceable(item.Rule, *w) == "" && !p.excludes(w.Label) {
			members = append(members, member{w, &item.Rule})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.Label, b.Label) })
	return members
}

func selects(item *syntax.Item, w *Worker) bool {
	if item.IsSet {
		return item.Label == "" || slices.Contains(w.Sets, item.Label)
	}
	return item.Label == w.Label
}

// walk orders the pool's offers for a proxy in zone. The offer function may leave a member out.
func (pl pool) walk(zone string, offer func(member) (Offer, bool)) Node {
	offers, nodes := make([]Offer, 0, len(pl.members)), make([]Node, 0, len(pl.members))
	add := func(near bool) Node {
		from := len(nodes)
		for _, m := range pl.members {
			if near != (pl.localFirst && zone != "" && m.Zone == zone) {
				continue
			}
			if o, ok := offer(m); ok {
				offers = append(offers, o)
				nodes = append(nodes, Node{Offer: &offers[len(offers)-1], Weight: m.Weight})
			}
		}
		return group(pl.order, slices.Clip(nodes[from:])...)
	}
	return group(BestFirst, add(true), add(false))
}
