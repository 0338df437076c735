package policy

import (
	"slices"

	"tappet/policy/internal/syntax"
)

// throughAny sends a pool through each controller that may use it, nearest first.
// With no controller in the topology, the gateway walks the pool itself.
func (p planner) throughAny(pl pool) Node {
	if !p.hasControllers {
		return pl.walk(p.gatewayZone, func(m member) (Offer, bool) { return Offer{Worker: m.Label, Rule: *m.rule}, true })
	}
	var withGateway, withWorkers, elsewhere []Node
	for _, c := range p.carriers {
		node := p.through(c, pl)
		local := p.localWeight(c, pl)
		switch {
		case c.Zone != "" && c.Zone == p.gatewayZone:
			withGateway = append(withGateway, node)
		case local > 0:
			node.Weight = local
			withWorkers = append(withWorkers, node)
		default:
			elsewhere = append(elsewhere, node)
		}
	}
	// Equally near controllers take turns as the pool's workers would, so that a set that spans zones uses them all.
	order := pl.order
	if order == "" || order == MinLatency {
		order = Platform
	}
	return group(BestFirst, group(order, withGateway...), group(order, withWorkers...), group(order, elsewhere...))
}

// localWeight shares the weight of the pool's workers in c's zone among that zone's controllers.
func (p planner) localWeight(c Controller, pl pool) int {
	const divisible = 12
	workers, controllers := 0, 0
	for _, m := range pl.members {
		if c.Zone != "" && m.Zone == c.Zone {
			workers += max(m.Weight, 1)
		}
	}
	for _, other := range p.carriers {
		if other.Zone == c.Zone {
			controllers++
		}
	}
	return (workers*divisible + controllers - 1) / controllers
}

// throughNamed sends a pool through the block's controller, or its stand-ins while that is down.
func (p planner) throughNamed(block syntax.Block, pl pool) Node {
	named, _ := p.topology.controller(block.Controller)
	spare := pl
	if block.Tolerance != syntax.TolerateAll {
		spare.members = slices.DeleteFunc(slices.Clone(pl.members), func(m member) bool {
			return block.Tolerance == syntax.TolerateNone || named.Zone == "" || m.Zone != named.Zone
		})
	}
	if !slices.Contains(p.carriers, named) {
		return p.throughAny(spare)
	}
	node := p.through(named, pl)
	for _, c := range p.carriers {
		if c.Label == named.Label {
			continue
		}
		if standIn := p.through(c, spare); !standIn.empty() {
			node.StandIns = append(node.StandIns, standIn)
		}
	}
	return node
}

// through returns the part of a pool that controller c may use.
func (p planner) through(c Controller, pl pool) Node {
	offers := pl.walk(c.Zone, func(m member) (Offer, bool) {
		limit, ok := share(c, *m.Worker, p.up)
		ok = ok && (!m.Direct || limit == Share{})
		return Offer{Worker: m.Label, Rule: *m.rule, Controller: c.Label, Share: limit}, ok
	})
	node := Node{Controller: c.Label, Order: BestFirst}
	if !offers.empty() {
		node.Children = []Node{offers}
	}
	return node
}
