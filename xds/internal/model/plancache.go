package model

import (
	"crypto/sha256"
	"encoding/json"
	"maps"

	"tappet/policy"
)

// compiledPlan is what one plan compiles to. Generations share it, and so do tags whose plans differ at most in
// the rules that travel with the route.
type compiledPlan struct {
	Network
	route Route
}

type planKey [sha256.Size]byte

func (c compiler) routeOf(plan policy.Plan, earlier Network) Route {
	c.rules = c.rulesOf(plan)
	route := c.sharedRoute(plan, earlier)
	route.Rules = c.rules.header()
	return route
}

// sharedRoute compiles a plan only if neither this network nor the earlier one has it,
// and adds what it needs to this one.
func (c compiler) sharedRoute(plan policy.Plan, earlier Network) Route {
	key := c.keyOf(plan)
	if p := c.plans[key]; p != nil {
		return p.route
	}
	p, known := earlier.plans[key]
	if !known {
		fresh := c
		fresh.Network = Network{Gateway: NewProxy(), Controllers: map[string]*Proxy{}}
		p = &compiledPlan{fresh.Network, fresh.route(plan)}
	}
	c.plans[key] = p
	c.Gateway.merge(p.Gateway, !known)
	for label, controller := range p.Controllers {
		c.controller(label).merge(controller, !known)
	}
	return p.route
}

// merge adds other's clusters to p. If other is new, and so not shared with an earlier generation yet,
// its legs are replaced by the equal ones that p already has, to save memory.
func (p *Proxy) merge(other *Proxy, isNew bool) {
	for name, leg := range other.Legs {
		if shared, has := p.Legs[name]; !has {
			p.Legs[name] = leg
		} else if isNew {
			other.Legs[name] = shared
		}
	}
	maps.Copy(p.Walks, other.Walks)
	maps.Copy(p.Picks, other.Picks)
	maps.Copy(p.Rooms, other.Rooms)
	maps.Copy(p.Upstreams, other.Upstreams)
}

// keyOf hashes every input of route.
func (c compiler) keyOf(plan policy.Plan) planKey {
	key := make(content, 0, 4096).text(string(c.affinity)).flags(c.mayQueue, c.waitForInstance, c.passOver)
	key = key.sticky(c.sticky)
	if c.waiting == InRoom {
		key = key.text(c.wait.String()).number(c.queue)
	}
	for _, stage := range plan.Stages {
		key = c.describe(key.text(string(stage.Order)), stage.Blocks)
	}
	return sha256.Sum256(key)
}

func (c compiler) describe(key content, nodes []policy.Node) content {
	key = key.number(len(nodes))
	for _, n := range nodes {
		key = key.text(string(n.Order)).number(n.Weight).flags(n.Offer != nil, n.Controller != "")
		if n.Controller != "" {
			key = key.text(n.Controller).endpoint(c.controllers[n.Controller])
		}
		if o := n.Offer; o != nil {
			key = key.endpoint(c.workers[o.Worker]).text(o.Controller)
			key = key.flags(o.Share.OneCall).number(o.Share.MemoryParts)
			number := c.citation(o)
			if key = key.number(number); number == 0 {
				key = key.rule(o.Rule)
			}
			var direct []byte
			if profile, isDirect := c.direct[o.Worker]; isDirect {
				// These are our own plain types, which always encode.
				direct, _ = json.Marshal(profile)
			}
			key = key.text(string(direct))
		}
		key = c.describe(c.describe(key, n.Children), n.StandIns)
	}
	return key
}
