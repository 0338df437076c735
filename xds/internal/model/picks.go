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
	var units []unit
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
		units = append(units, unit{t.part, spilled})
		pickTree.Unit = len(units)
		for offer := range t.part.Offers() {
			if !slices.Contains(pickTree.Workers, offer.Worker) {
				pickTree.Workers = append(pickTree.Workers, offer.Worker)
			}
		}
		return pickTree
	}
	pickTree := describe(root, false)
	// These are our own plain types, which always encode.
	text, _ := json.Marshal(pickTree)
	route := Route{Pick: contentName("", "order", string(text))}
	for i, u := range units {
		route.Groups = append(route.Groups, Group{node.Group(i+1, false), c.addUnit(u, pass{})})
	}
	route.Room = c.addRoom(root)
	for i, u := range units {
		again := route.Room
		if again == "" {
			again = c.addUnit(u, pass{second: true})
		}
		route.Groups = append(route.Groups, Group{node.Group(i+1, true), again})
	}
	if route.Room == "" {
		route.Groups = append(route.Groups, c.Gateway.end(route.Groups))
	} else {
		route.Groups = append(route.Groups, Group{node.LastGroup, Replan})
	}
	c.Gateway.Picks[route.Pick] = pickTree
	return route
}

// unit is a part of a plan that the picker orders.
type unit struct {
	part    *policy.Node
	spilled bool
}

// addUnit returns a leg, since a walk would count the attempts before it as its own. It is retired as a tag's walk is.
func (c compiler) addUnit(u unit, p pass) string {
	p.spilled = u.spilled
	walk := c.Gateway.addWalk(RelayPrefix, c.walk(c.Gateway, *u.part, p))
	name := contentName(TagPrefix, "unit", walk)
	c.Gateway.Legs[name] = relayLeg("unit", walk)
	return name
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
