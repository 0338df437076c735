package model

import (
	"encoding/json"
	"maps"
	"slices"

	"tappet/internal/protocol/node"
	"tappet/policy"
)

// Waiting says where a gateway's calls wait when no worker takes them.
type Waiting bool

// InRoom is for a gateway that has a waiting room. It is used for each plan whose members all take tickets.
const (
	InRoom    Waiting = true
	OnWorkers Waiting = false
)

// Replan is the cluster that hands a call back to the gateway's routes.
const Replan = "replan"

// addRoom returns the cluster that leads a plan's calls to the waiting room, or "" if they cannot wait there.
// The network must hold this plan's first round, and nothing else.
func (c compiler) addRoom(root *tree) string {
	if c.waiting != InRoom || !c.mayQueue {
		return ""
	}
	f := placeFinder{
		compiler: c,
		plan:     node.RoomPlan{Wait: c.wait, Soon: c.affinity == PreferAllocated},
		workers:  map[string]bool{},
	}
	f.visitTree(root, 0, func(part *policy.Node) bool { return !root.children[0].mayLead(part) })
	if f.ticketless || len(f.plan.Places) == 0 {
		return ""
	}
	f.plan.Calls = c.queue * len(f.workers)
	f.plan.Legs = slices.Sorted(maps.Keys(c.Gateway.Legs))
	for _, name := range f.plan.Legs {
		if slices.ContainsFunc(c.Gateway.Legs[name].Endpoints, func(e Endpoint) bool { return e.Cites }) {
			f.plan.Citing = append(f.plan.Citing, name)
		}
	}
	f.plan.Legs = slices.DeleteFunc(f.plan.Legs, func(name string) bool { return !c.Gateway.Legs[name].HTTP2() })
	// These are our own plain types, which always encode.
	text, _ := json.Marshal(f.plan)
	name := contentName(node.RoomPrefix, readable(f.plan.Places[0].Worker), string(text))
	c.Gateway.Rooms[name] = string(text)
	return name
}

// placeFinder lists a plan's places. It names legs of the first round, so the room needs no clusters of its own.
type placeFinder struct {
	compiler
	plan    node.RoomPlan
	workers map[string]bool
	// ticketless says that some member of the plan is too old to take tickets.
	ticketless bool
}

// visitTree gives the children of a shuffled group the same rank. It returns the rank after its last.
func (f *placeFinder) visitTree(t *tree, rank int, spilled func(*policy.Node) bool) (next int) {
	if t.part != nil {
		return f.visit(*t.part, pass{spilled: spilled(t.part)}, node.Place{Rank: rank})
	}
	next = rank
	for _, child := range t.children {
		if !t.shuffled() {
			rank = next
		}
		next = max(next, f.visitTree(child, rank, spilled))
	}
	return next
}

// visit follows compiler.walk. The place has the hops so far.
func (f *placeFinder) visit(n policy.Node, p pass, place node.Place) (nextRank int) {
	switch {
	case len(n.StandIns) > 0:
		standIn := place
		standIn.StandsInFor = f.controllers[n.Controller].Address
		next := f.visitLeg(policy.Platform, n.StandIns, p, standIn)
		return max(next, f.visitLeg(policy.Random, []policy.Node{n}, p, place))
	case n.Offer != nil || n.Controller != "":
		return f.visitLeg(policy.Random, []policy.Node{n}, p, place)
	case fixed(&n) && f.isLarge(n.Children):
		// The shards have the connections.
		for shard := range slices.Chunk(n.Children, shardSize) {
			nextRank = f.visitLeg(policy.Random, shard, p, place)
		}
		return nextRank
	case len(n.Children) > 0 && fixed(&n):
		return f.visitLeg(n.Order, n.Children, p, place)
	}
	nextRank = place.Rank
	for _, child := range n.Children {
		if n.Order == policy.BestFirst {
			place.Rank = nextRank
		}
		nextRank = max(nextRank, f.visit(child, p, place))
	}
	return nextRank
}

func (f *placeFinder) visitLeg(order policy.Strategy, nodes []policy.Node, p pass, from node.Place) (nextRank int) {
	leg := f.leg(order, nodes, p)
	name := leg.name()
	nextRank = from.Rank + 1
	for i, e := range leg.Endpoints {
		place, hop := from, node.Hop{Leg: name, Address: e.Address}
		if from.First.Leg == "" {
			place.First = hop
		} else {
			place.Next = hop
		}
		f.ticketless = f.ticketless || !e.Direct && !e.Current
		switch {
		case e.Direct:
			f.plan.Direct = true
		case nodes[i].Offer == nil:
			nextRank = max(nextRank, f.visit(policy.Node{Order: policy.BestFirst, Children: nodes[i].Children}, p, place))
		default:
			place.Worker = e.Label
			f.workers[e.Label] = true
			f.plan.Places = append(f.plan.Places, place)
		}
	}
	return nextRank
}
