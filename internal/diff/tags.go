package diff

import (
	"fmt"
	"maps"
	"slices"

	"tappet/internal/proof"
	"tappet/policy"
)

// TagChange is how the offers of one tag differ, those of its followup and of stand-ins included.
type TagChange struct {
	Tag    string `json:"tag"`
	Kind   string `json:"change"`
	Gained Reach  `json:"gained"`
	Lost   Reach  `json:"lost"`
	// Order is that of the workers which it keeps, before and after, if it differs.
	Order []string `json:"order,omitempty"`
	// Terms and Ways list the kept workers whose conditions or shares differ, and whose controllers do.
	Terms []string `json:"terms,omitempty"`
	Ways  []string `json:"ways,omitempty"`
}

// Reach is where calls get to. Zones are those of both workers and controllers.
type Reach struct {
	Workers     []string `json:"workers,omitempty"`
	Controllers []string `json:"controllers,omitempty"`
	Zones       []string `json:"zones,omitempty"`
}

func (r Reach) empty() bool { return len(r.Workers)+len(r.Controllers)+len(r.Zones) == 0 }

type set = map[string]bool

// reached is what a plan offers. terms and ways are by worker.
type reached struct {
	plan                        policy.Node
	workers, controllers, zones set
	terms, ways                 map[string]set
}

func tagChanges(before, after *proof.System, gatewayZone string) []TagChange {
	list, seen := []TagChange{}, set{}
	reachedBefore, reachedAfter := reacher(before, gatewayZone), reacher(after, gatewayZone)
	for _, tag := range slices.Concat(after.Parsed.Tags(), before.Parsed.Tags()) {
		if seen[tag] {
			continue
		}
		seen[tag] = true
		old, next := reachedBefore(tag), reachedAfter(tag)
		c := TagChange{Tag: tag, Kind: changed, Gained: next.without(old), Lost: old.without(next)}
		kept := func(worker string) bool { return old.workers[worker] && next.workers[worker] }
		if was, is := orderOf(old.plan, kept), orderOf(next.plan, kept); was != is {
			c.Order = []string{was, is}
		}
		for _, worker := range keysOf(next.workers) {
			if kept(worker) && !maps.Equal(old.terms[worker], next.terms[worker]) {
				c.Terms = append(c.Terms, worker)
			}
			if kept(worker) && !maps.Equal(old.ways[worker], next.ways[worker]) {
				c.Ways = append(c.Ways, worker)
			}
		}
		switch {
		case !before.Parsed.HasTag(tag):
			c.Kind = added
		case !after.Parsed.HasTag(tag):
			c.Kind = removed
		case c.Gained.empty() && c.Lost.empty() && len(c.Order)+len(c.Terms)+len(c.Ways) == 0:
			continue
		}
		list = append(list, c)
	}
	return list
}

// reacher follows a tag that the script lacks to the default tag, if the settings say so.
func reacher(s *proof.System, gatewayZone string) func(tag string) reached {
	workerZones, controllerZones := map[string]string{}, map[string]string{}
	for _, w := range s.Workers {
		workerZones[w.Label] = w.Zone
	}
	for _, c := range s.Controllers {
		controllerZones[c.Label] = c.Zone
	}
	return func(tag string) reached {
		if !s.Parsed.HasTag(tag) && s.Settings.UnknownTagIsDefault {
			tag = policy.DefaultTag
		}
		r := reached{proof.Tree(s.Parsed.Plan(tag, &s.Topology, gatewayZone)), set{}, set{}, set{}, map[string]set{}, map[string]set{}}
		r.note(r.plan, "")
		for label := range r.workers {
			r.zones[workerZones[label]] = true
		}
		for label := range r.controllers {
			r.zones[controllerZones[label]] = true
		}
		delete(r.zones, "")
		delete(r.controllers, "")
		return r
	}
}

func (r reached) note(n policy.Node, standingInFor string) {
	if o := n.Offer; o != nil {
		if !r.workers[o.Worker] {
			r.workers[o.Worker], r.terms[o.Worker], r.ways[o.Worker] = true, set{}, set{}
		}
		terms := ""
		if rule := o.Rule; rule.CapacityUsed+rule.MaxLatency > 0 || rule.MaxConcurrent+len(rule.Affinity) > 0 || o.Share != (policy.Share{}) {
			terms = fmt.Sprint(rule, o.Share)
		}
		r.controllers[o.Controller], r.terms[o.Worker][terms], r.ways[o.Worker][o.Controller+","+standingInFor] = true, true, true
	}
	for _, child := range n.Children {
		r.note(child, standingInFor)
	}
	for _, standIn := range n.StandIns {
		r.note(standIn, n.Controller)
	}
}

func (r reached) without(other reached) Reach {
	only := func(a, b set) []string {
		return slices.DeleteFunc(keysOf(a), func(name string) bool { return b[name] })
	}
	return Reach{only(r.workers, other.workers), only(r.controllers, other.controllers), only(r.zones, other.zones)}
}
