package model

import (
	"slices"
	"sync"
	"time"

	"tappet/discovery"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// Network is the model for the gateways of one zone, and for every controller.
// The controllers' part is the same for every zone. That for OnWorkers has all that any gateway may ask for.
type Network struct {
	Gateway     *Proxy
	Controllers map[string]*Proxy

	// plans is a cache, which the next generation reads.
	plans map[planKey]*compiledPlan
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
	waiting Waiting,
	earlier Network,
) Network {
	c := compiler{
		Network:         Network{Gateway: NewProxy(), Controllers: map[string]*Proxy{}, plans: map[planKey]*compiledPlan{}},
		direct:          map[string]spec.Profile{},
		passOver:        settings.PassOver,
		waitForInstance: settings.Scheduling.Wait,
		mayQueue:        spec.MayWait(settings.Wait, settings.Queue),
		waiting:         waiting,
		wait:            settings.Wait,
		queue:           settings.Queue,
		workers:         endpointsOf(spec.RoleWorker, members.Workers),
		controllers:     endpointsOf(spec.RoleController, members.Controllers),
	}
	for _, w := range members.Workers {
		if w.Direct() {
			c.direct[w.Label] = w.Profile
		}
	}
	if settings.Gateway.Management != nil {
		c.addManagement(settings, members, gatewayZone)
	}
	if jwt := settings.Gateway.JWT; jwt != nil && jwt.JWKSURL != "" {
		c.Gateway.JWKS = c.Gateway.AddUpstream("jwks", Upstream{URL: jwt.JWKSURL})
	}
	needed := preferencesByPin(functions, settings)
	topology := topologies.ForScript(members, settings)
	for _, tag := range script.Tags() {
		plan := script.Plan(tag, &topology, gatewayZone)
		stickyPlan := sync.OnceValue(func() policy.Plan { return script.StickyPlan(tag, &topology, gatewayZone) })
		c.Gateway.Routes[tag] = c.routeOf(plan, earlier)
		// An unpinned function needs its variant of every tag.
		for _, preference := range slices.Concat(needed[tag], needed[""]) {
			variant, own := c, plan
			variant.affinity = preference.Affinity
			if !preference.Sticky.IsZero() {
				variant.sticky = preference.Sticky
				own = stickyPlan()
			}
			c.Gateway.Variants[Variant{preference, tag}] = variant.routeOf(own, earlier)
		}
	}
	c.Gateway.nameWalksByTheirTags()
	c.addHTTP2Twins(functions)
	if waiting == InRoom {
		c.addShortcuts(functions, settings)
	}
	return c.Network
}

func endpointsOf(role spec.Role, members []discovery.Member) map[string]Endpoint {
	endpoints := make(map[string]Endpoint, len(members))
	for _, m := range members {
		identity := m.Identity(role)
		endpoints[m.Label] = Endpoint{
			Label: m.Label, Address: m.Address, ServerName: identity.ServerName(),
			Current: m.Protocol >= wire.Protocol && !m.Direct(),
		}
	}
	return endpoints
}

type compiler struct {
	Network
	workers, controllers map[string]Endpoint
	// direct has the workers with no invoker, by label.
	direct   map[string]spec.Profile
	affinity InstanceAffinity
	sticky   spec.Sticky
	// mayQueue lets a call wait: for how long, where, and how many for each worker.
	mayQueue bool
	wait     time.Duration
	waiting  Waiting
	queue    int
	// waitForInstance lets a call wait for a busy instance in place of starting one.
	waitForInstance bool
	// passOver is for Leg.PassOver.
	passOver bool
	// rules are those of the plan at hand.
	rules *ruleList
}

// pass is one traversal of a plan. The zero pass is the first round.
type pass struct {
	// second is set after the first round, in which no worker accepted.
	second bool
	// last is for a pass after the first round that lets no worker queue the call.
	last bool
	// spilled is set past the first block that the call was offered to.
	spilled bool
	want    wire.Want
}

func (c compiler) route(plan policy.Plan) Route {
	root := &tree{strategy: policy.BestFirst}
	for _, stage := range plan.Stages {
		root.children = append(root.children, groupOf(stage.Order, stage.Blocks))
	}
	if root.uses(policy.MinLatency) {
		return c.picked(root)
	}
	route := Route{Sticky: root.uses(policy.Platform) && !root.uses(policy.Random)}
	orders := root.orders()
	firstRounds := make([]Walk, len(orders))
	for i, o := range orders {
		firstRounds[i] = c.traverse(root, o, pass{})
	}
	route.Room = c.addRoom(root)
	walks := make([]string, len(orders))
	for i, o := range orders {
		walk := firstRounds[i]
		for _, p := range c.laterPasses(root, route.Room) {
			walk = append(walk, c.traverse(root, o, p)...)
		}
		if route.Room != "" {
			walk = append(walk, route.Room, Replan)
		}
		walks[i] = c.Gateway.addWalk(TagPrefix, walk)
	}
	if route.Sticky && !c.sticky.IsZero() {
		route.Choices = steadyChoices(orders, walks)
	} else {
		route.Choices = mergedChoices(orders, walks)
	}
	return route
}

// laterPasses follow the first round. Outlier ejection is off in them, so a call fails only after each worker was
// really tried. The room sees to that for the workers that take tickets.
func (c compiler) laterPasses(root *tree, room string) []pass {
	second, last := pass{second: true}, pass{second: true, last: true}
	switch {
	case room != "" && root.offersTo(c.isDirect):
		return []pass{last}
	case room != "":
		return nil
	case !c.mayQueue:
		return []pass{second}
	}
	passes := []pass{second}
	if c.affinity == PreferAllocated {
		passes = []pass{{second: true, want: wire.WantSoon}, second}
	}
	// Another worker may have come free while the call was queued on one.
	// A plan of the first release's members keeps that release's walks.
	if root.offersTo(func(worker string) bool { return c.workers[worker].Current }) {
		passes = append(passes, last)
	}
	return passes
}

func (c compiler) isDirect(worker string) bool { return c.direct[worker].Direct() }

// traverse returns the attempts of one pass through an order.
func (c compiler) traverse(root *tree, o order, p pass) (walk Walk) {
	blocks := root.children[0].children
	first := blocks[slices.IndexFunc(blocks, func(block *tree) bool { return block.has(o.parts[0]) })]
	for _, part := range o.parts {
		p.spilled = !first.has(part)
		walk = append(walk, c.walk(c.Gateway, *part, p)...)
	}
	return walk
}
