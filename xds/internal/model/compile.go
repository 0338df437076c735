package model

import (
	"cmp"
	"math"
	"slices"

	"tappet/discovery"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/internal/util/arith"
	"tappet/policy"
)

// Network is the model for the gateways of one zone, and for every controller.
// The controllers' part is the same for every zone.
type Network struct {
	Gateway     *Proxy
	Controllers map[string]*Proxy

	parts map[partKey]*part
}

func (n Network) controller(label string) *Proxy {
	if n.Controllers[label] == nil {
		n.Controllers[label] = NewProxy()
	}
	return n.Controllers[label]
}

// Compile makes the walks for every tag of the script, but takes those of unchanged plans from an earlier network,
// which may be empty.
func Compile(
	script *policy.Script,
	functions map[string]spec.Function,
	settings spec.Settings,
	members discovery.Topology,
	gatewayZone string,
	earlier Network,
) Network {
	c := compiler{
		Network:     Network{Gateway: NewProxy(), Controllers: map[string]*Proxy{}, parts: map[partKey]*part{}},
		direct:      map[string]spec.Profile{},
		passOver:    settings.PassOver,
		awaits:      settings.Scheduling.Wait,
		waits:       spec.MayWait(settings.Wait, settings.Queue),
		workers:     endpointsOf(spec.RoleWorker, members.Workers),
		controllers: endpointsOf(spec.RoleController, members.Controllers),
	}
	for _, w := range members.Workers {
		if w.Direct() {
			c.direct[w.Label] = w.Profile
		}
	}
	if platform := settings.Gateway.Management; platform != nil {
		c.Gateway.addManagement(platform)
	}
	if jwt := settings.Gateway.JWT; jwt != nil && jwt.JWKSURL != "" {
		c.Gateway.JWKS = c.Gateway.AddUpstream("jwks", Upstream{URL: jwt.JWKSURL})
	}
	// An unpinned function, under the empty tag, needs its variant of every tag.
	needed := map[Variant]bool{}
	for name, manner := range Manners(functions, settings) {
		needed[Variant{manner, functions[name].Tag}] = true
	}
	topology := topologies.ForScript(members, settings)
	for _, tag := range script.Tags() {
		plan := script.Plan(tag, &topology, gatewayZone)
		c.Gateway.Routes[tag] = c.routeOf(plan, earlier)
		for _, manner := range []Manner{Warm, Sized} {
			variant := c
			if needed[Variant{manner, tag}] || needed[Variant{manner, ""}] {
				variant.manner = manner
				c.Gateway.Variants[Variant{manner, tag}] = variant.routeOf(plan, earlier)
			}
		}
	}
	return c.Network
}

func endpointsOf(role spec.Role, members []discovery.Member) map[string]Endpoint {
	endpoints := make(map[string]Endpoint, len(members))
	for _, m := range members {
		identity := m.Identity(role)
		endpoints[m.Label] = Endpoint{Label: m.Label, Address: m.Address, ServerName: identity.ServerName()}
	}
	return endpoints
}

type compiler struct {
	Network
	waits, passOver      bool
	workers, controllers map[string]Endpoint
	manner               Manner
	// awaits says that a call may wait for a busy instance in place of starting one.
	awaits bool
	direct map[string]spec.Profile
}

// pass is where in a call's journey a part of the plan is reached.
type pass struct {
	// second is the round after nobody accepted.
	second  bool
	spilled bool
	want    wire.Want
}

func (c compiler) route(plan policy.Plan) Route {
	root := &tree{order: policy.BestFirst}
	for _, stage := range plan.Stages {
		root.children = append(root.children, groupOf(stage.Order, stage.Blocks))
	}
	if root.uses(policy.MinLatency) {
		return c.picked(root)
	}
	route := Route{Sticky: root.uses(policy.Platform) && !root.uses(policy.Random)}
	for _, o := range root.orders() {
		route.add(c.Gateway.addWalk(TagPrefix, c.rounds(o, root.children[0].children)), o.weight)
	}
	return route
}

func (r *Route) add(walk string, share float64) {
	weight := max(1, int(math.Round(share*1000)))
	if i := slices.IndexFunc(r.Choices, func(c Choice) bool { return c.Walk == walk }); i >= 0 {
		r.Choices[i].Weight += weight
		return
	}
	r.Choices = append(r.Choices, Choice{walk, weight})
}

// rounds goes through an order twice. The second round may wait, and ejects nobody,
// so that a call is turned away only after each worker was really tried.
func (c compiler) rounds(o order, blocks []*tree) Walk {
	first := blocks[slices.IndexFunc(blocks, func(block *tree) bool { return block.has(o.parts[0]) })]
	passes := []pass{{}, {second: true}}
	if c.manner == Sized && c.waits {
		passes = []pass{{}, {second: true, want: wire.WantSoon}, {second: true}}
	}
	var walk Walk
	for _, p := range passes {
		for _, part := range o.parts {
			p.spilled = !first.has(part)
			walk = append(walk, c.walk(c.Gateway, *part, p)...)
		}
	}
	return walk
}

// walk returns the attempts with which proxy exhausts n, in the order written wherever that is not left to a step.
func (c compiler) walk(proxy *Proxy, n policy.Node, p pass) Walk {
	switch {
	case len(n.StandIns) > 0:
		return c.withStandIns(n, p)
	case n.Offer != nil || n.Controller != "":
		return proxy.addStep(c.step(policy.Random, []policy.Node{n}, p))
	case len(n.Children) > 0 && fixed(&n):
		return append(c.warmFirst(proxy, n, p), proxy.addStep(c.step(n.Order, n.Children, p))...)
	}
	var walk Walk
	for _, child := range n.Children {
		walk = append(walk, c.walk(proxy, child, p)...)
	}
	return walk
}

// warmFirst asks the workers themselves, since any view of their instances would be older than a short step.
// In the second round a call queues where its function is at work, if it is anywhere.
func (c compiler) warmFirst(proxy *Proxy, n policy.Node, p pass) (walk Walk) {
	var wants []wire.Want
	switch {
	case c.manner != Warm, p.second && !c.waits:
	case p.second:
		wants = []wire.Want{wire.WantSoon}
	case c.awaits:
		wants = []wire.Want{wire.WantIdle, wire.WantSoon, wire.WantRoom}
	default:
		wants = []wire.Want{wire.WantIdle, wire.WantRoom}
	}
	for _, p.want = range wants {
		if n.Order == policy.Platform && n.Flat() &&
			!slices.ContainsFunc(n.Children, func(child policy.Node) bool { return c.direct[child.Offer.Worker].Direct() }) {
			walk = append(walk, proxy.addStep(c.step(n.Order, n.Children, p))...)
		}
	}
	return walk
}

func (c compiler) step(strategy policy.Strategy, nodes []policy.Node, p pass) Step {
	step := Step{Pick: AtRandom, Ejects: !p.second, PassesOver: c.passOver && !p.second}
	// In the second round a sticky order would queue a function's whole burst on one worker.
	if strategy == policy.Platform && (!p.second || p.want != "") && len(nodes) > 1 {
		step.Pick = ByFunction
	}
	divisor := 0
	for _, n := range nodes {
		divisor = arith.GCD(divisor, max(n.Weight, 1))
	}
	for _, n := range nodes {
		endpoint := c.endpoint(n, p)
		endpoint.Weight = max(n.Weight, 1) / divisor
		step.Endpoints = append(step.Endpoints, endpoint)
	}
	return step
}

func (c compiler) endpoint(n policy.Node, p pass) Endpoint {
	if n.Offer == nil {
		endpoint, controller := c.controllers[n.Controller], c.controller(n.Controller)
		endpoint.Offer = controller.addWalk(RelayPrefix,
			c.walk(controller, policy.Node{Order: policy.BestFirst, Children: n.Children}, p))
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
	endpoint.Offer = wire.Offer{
		Worker:        o.Worker,
		Controller:    o.Controller,
		CapacityUsed:  o.Rule.CapacityUsed,
		MaxConcurrent: o.Rule.MaxConcurrent,
		MaxLatency:    o.Rule.MaxLatency,
		Affinity:      o.Rule.Affinity,
		OneCall:       o.Share.OneCall,
		MemoryParts:   o.Share.MemoryParts,
		MayWait:       p.second && c.waits,
		Spilled:       p.spilled,
		Want:          p.want,
	}.String()
	return endpoint
}

// withStandIns tries the named controller, and then has the gateway's own relay try it once more.
// A walk cannot tell a refusal from a dead controller, but the relay's probe can: it goes on to the
// stand-ins only if the connection fails. So they take the block from the first call after a death, and never before.
func (c compiler) withStandIns(n policy.Node, p pass) Walk {
	standIns := c.Gateway.addStep(c.step(policy.Platform, n.StandIns, p))
	n.StandIns = nil
	named := c.step(policy.Random, []policy.Node{n}, p)
	direct := c.Gateway.addStep(named)

	// The probe has a step of its own, so that ejection from the direct one proves nothing.
	named.Endpoints = slices.Clone(named.Endpoints)
	named.Endpoints[0].Label = probeLabel(n.Controller)
	probe := append(c.Gateway.addStep(named), c.viaRelay("stand-ins", c.Gateway.addWalk(RelayPrefix, standIns))...)
	return append(direct, c.viaRelay(n.Controller, c.Gateway.addWalk(ProbePrefix, probe))...)
}

func (c compiler) viaRelay(label, walk string) Walk {
	return c.Gateway.addStep(relayStep(label, walk))
}

func relayStep(label, walk string) Step {
	return Step{Pick: AtRandom, Endpoints: []Endpoint{{Label: label, Offer: walk, Weight: 1}}}
}
