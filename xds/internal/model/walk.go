package model

import (
	"cmp"
	"slices"

	"tappet/internal/protocol/wire"
	"tappet/internal/util/arith"
	"tappet/policy"
)

// walk returns the attempts in which proxy tries every worker under n. They follow the script's order,
// except within a leg, where Envoy's load balancer chooses.
func (c compiler) walk(proxy *Proxy, n policy.Node, p pass) Walk {
	switch {
	case len(n.StandIns) > 0:
		return c.withStandIns(n, p)
	case n.Offer != nil || n.Controller != "":
		return proxy.addLeg(c.leg(policy.Random, []policy.Node{n}, p))
	case fixed(&n) && c.isLarge(n.Children):
		return c.inShards(proxy, n, p)
	case n.Order == policy.LeastLoaded && !p.second:
		return c.leastLoadedFirst(proxy, n, p)
	case len(n.Children) > 0 && fixed(&n):
		return append(c.warmFirst(proxy, n, p), proxy.addLeg(c.leg(n.Order, n.Children, p))...)
	}
	var walk Walk
	for _, child := range n.Children {
		walk = append(walk, c.walk(proxy, child, p)...)
	}
	return walk
}

// leastLoadedFirst tries half of the members by load, and then all of them at random.
//
// Only the second leg is sure to reach every member: the first redraws a tried one for as long as that is less loaded.
// The first is listed more than once because a worker that refuses looks idle. If it always used up the only attempt,
// the others' calls would all go through the second leg, and the first would never count them.
func (c compiler) leastLoadedFirst(proxy *Proxy, n policy.Node, p pass) Walk {
	byLoad := proxy.addLeg(c.leg(policy.LeastLoaded, n.Children, p))
	return slices.Concat(byLoad[:(len(byLoad)+1)/2], proxy.addLeg(c.leg(policy.Random, n.Children, p)))
}

// warmFirst adds legs whose offers only a worker with a suitable instance accepts. Workers are asked directly,
// since any report of their instances would be out of date within one short step of a chain.
// In the second round a call first queues where its function is already running.
func (c compiler) warmFirst(proxy *Proxy, n policy.Node, p pass) (walk Walk) {
	var wants []wire.Want
	switch {
	case c.affinity != PreferWarm, p.second && !c.mayQueue, p.last:
	case p.second:
		wants = []wire.Want{wire.WantSoon}
	case c.waitForInstance:
		wants = []wire.Want{wire.WantIdle, wire.WantSoon, wire.WantRoom}
	default:
		wants = []wire.Want{wire.WantIdle, wire.WantRoom}
	}
	isDirect := func(child policy.Node) bool { return c.isDirect(child.Offer.Worker) }
	for _, p.want = range wants {
		if n.Order == policy.Platform && n.Flat() && !slices.ContainsFunc(n.Children, isDirect) {
			walk = append(walk, proxy.addLeg(c.leg(n.Order, n.Children, p))...)
		}
	}
	return walk
}

func (c compiler) leg(strategy policy.Strategy, nodes []policy.Node, p pass) Leg {
	leg := Leg{
		Pick: AtRandom, Ejects: !p.second, PassOver: c.passOver && !p.second, Last: p.last, Sampled: c.isLarge(nodes),
	}
	// In the second round a sticky order would queue a function's whole burst on one worker.
	hashes := strategy == policy.Platform && (!p.second || p.want != "") && len(nodes) > 1
	switch {
	case hashes && c.sticky.IsZero():
		leg.Pick = ByFunction
	case hashes:
		leg.Pick = ByKey
		leg.Key = c.sticky
	case strategy == policy.LeastLoaded && !p.second:
		leg.Pick = ByLoad
	}
	divisor := 0
	for _, n := range nodes {
		divisor = arith.GCD(divisor, max(n.Weight, 1))
	}
	for _, n := range nodes {
		endpoint := c.endpoint(n, p)
		endpoint.Weight = max(n.Weight, 1) / divisor
		leg.Endpoints = append(leg.Endpoints, endpoint)
	}
	return leg
}

func (c compiler) endpoint(n policy.Node, p pass) Endpoint {
	if n.Offer == nil {
		endpoint := c.controllers[n.Controller]
		controller := c.controller(n.Controller)
		if p.last && !(&tree{part: &n}).offersTo(c.isDirect) {
			// To a controller each offer is a new call, so its walk of the first round serves again.
			p = pass{spilled: p.spilled}
		}
		endpoint.Offer = controller.addWalk(RelayPrefix,
			c.walk(controller, policy.Node{Order: policy.BestFirst, Children: n.Children}, p))
		for o := range n.Offers() {
			endpoint.Cites = endpoint.Cites || c.citation(&o) > 0
		}
		return endpoint
	}
	o := n.Offer
	endpoint := c.workers[o.Worker]
	if worker, direct := c.direct[o.Worker]; direct {
		proxy := cmp.Or(c.Controllers[o.Controller], c.Gateway)
		return Endpoint{
			Label:   o.Worker,
			Address: endpoint.Address,
			Offer:   proxy.directOffer(worker, o.Controller, !p.second).Encode(),
			Direct:  true,
		}
	}
	offer := offerUnder(o.Rule)
	offer.Worker = o.Worker
	offer.Controller = o.Controller
	offer.OneCall = o.Share.OneCall
	offer.MemoryParts = o.Share.MemoryParts
	offer.MayWait = p.second && !p.last && c.mayQueue
	offer.Spilled = p.spilled
	offer.Want = p.want
	if number := c.citation(o); number > 0 {
		endpoint.Offer = wire.CiteRule(offer, number)
		endpoint.Cites = true
	} else {
		endpoint.Offer = offer.String()
	}
	return endpoint
}

// withStandIns tries the named controller, and then has the gateway's own relay try it once more.
// A walk cannot tell a refusal from a dead controller, but the relay's probe can: it goes on to the
// stand-ins only if the connection fails. So they take the block from the first call after a death, and never before.
func (c compiler) withStandIns(n policy.Node, p pass) Walk {
	standIns := c.Gateway.addLeg(c.leg(policy.Platform, n.StandIns, p))
	n.StandIns = nil
	named := c.leg(policy.Random, []policy.Node{n}, p)
	direct := c.Gateway.addLeg(named)

	// The probe has a leg of its own, so that it still dials a controller that the direct leg has ejected.
	named.Endpoints = slices.Clone(named.Endpoints)
	named.Endpoints[0].Label = probeLabel(n.Controller)
	probe := append(c.Gateway.addLeg(named), c.viaRelay("stand-ins", c.Gateway.addWalk(RelayPrefix, standIns))...)
	return append(direct, c.viaRelay(n.Controller, c.Gateway.addWalk(ProbePrefix, probe))...)
}

func (c compiler) viaRelay(label, walk string) Walk {
	return c.Gateway.addLeg(relayLeg(label, walk))
}

func relayLeg(label, walk string) Leg {
	return Leg{Pick: AtRandom, Endpoints: []Endpoint{{Label: label, Offer: walk, Weight: 1}}}
}
