package model

import (
	"encoding/json"
	"slices"
	"strings"

	"tappet/internal/protocol/node"
	"tappet/policy"
)

// Group is one attempt of a picked route.
type Group struct{ Name, Cluster string }

// picked makes a route whose order the picker settles. Each part of the plan is a walk of its own behind
// the gateway's relay, so that health, ejection and stand-ins work there as they do anywhere.
func (c compiler) picked(root *tree) Route {
	var rounds [2][]Group
	var describe func(t *tree, spilled bool) *node.PickTree
	describe = func(t *tree, spilled bool) *node.PickTree {
		pickTree := &node.PickTree{Strategy: t.strategy, Weight: t.weight}
		for i, child := range t.children {
			later := i > 0 && (t == root || t == root.children[0] && t.strategy == policy.BestFirst)
			pickTree.Children = append(pickTree.Children, describe(child, spilled || later))
		}
		if t.part == nil {
			return pickTree
		}
		pickTree.Unit = len(rounds[0]) + 1
		for offer := range t.part.Offers() {
			if !slices.Contains(pickTree.Workers, offer.Worker) {
				pickTree.Workers = append(pickTree.Workers, offer.Worker)
			}
		}
		for i, second := range []bool{false, true} {
			walk := c.Gateway.addWalk(RelayPrefix, c.walk(c.Gateway, *t.part, pass{second: second, spilled: spilled}))
			// A group is a leg, since a walk would count the attempts before it as its own. It is retired as a tag's walk is.
			unit := contentName(TagPrefix, "unit", walk)
			c.Gateway.Legs[unit] = relayLeg("unit", walk)
			rounds[i] = append(rounds[i], Group{node.Group(pickTree.Unit, second), unit})
		}
		return pickTree
	}
	pickTree := describe(root, false)
	// These are our own plain types, which always encode.
	text, _ := json.Marshal(pickTree)
	route := Route{Pick: contentName("", "order", string(text)), Groups: slices.Concat(rounds[0], rounds[1])}
	route.Groups = append(route.Groups, c.Gateway.end(route.Groups))
	c.Gateway.Picks[route.Pick] = pickTree
	return route
}

// end is a picked route's last, empty group. Its name hashes the whole route, so it is retired when the route changes,
// and a call that then reaches it follows the new plan.
func (p *Proxy) end(groups []Group) Group {
	var names []string
	for _, group := range groups {
		names = append(names, group.Cluster)
	}
	name := contentName(TagPrefix, "end", strings.Join(names, " "))
	p.Legs[name] = Leg{Pick: AtRandom}
	return Group{node.LastGroup, name}
}
