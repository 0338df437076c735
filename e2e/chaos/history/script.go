package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Member is a gateway, a controller or a worker.
type Member struct {
	Label, Zone string
	Sets        []string
	Slots       int
	// A Visitor comes and goes, or only proxies know whether it is up. No call can count on it.
	Visitor bool
}

// Layout is every member.
type Layout struct{ Gateways, Controllers, Workers []Member }

func find(members []Member, label string) Member {
	for _, m := range members {
		if m.Label == label {
			return m
		}
	}
	return Member{}
}

// Script is a tAPP script, by tag.
type Script map[string]Tag

// Tag is its blocks, and whether the default tag follows them.
type Tag struct {
	Blocks   []Block
	Strategy string
	Follows  bool
	// Name, if set, is what Tappet is told that it is called. The history keeps one name through every rename.
	Name string
}

// Block has either a set or a list of workers.
type Block struct {
	Set                             string
	Workers                         []string
	Strategy, Controller, Tolerance string
	Rule
}

// Rule is what must hold on a worker, besides a free slot. The zero value asks for nothing.
type Rule struct {
	// Limit is max_concurrent_invocations, and Capacity is capacity_used.
	Limit, Capacity int
	// Affinity is a tag that must be running there or, after "!", must not.
	Affinity string
}

// String returns the script as Tappet reads it.
func (s Script) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s)) {
		tag := s[name]
		fmt.Fprintf(&text, "- %s:\n", cmp.Or(tag.Name, name))
		for _, block := range tag.Blocks {
			fmt.Fprintf(&text, "    - %s\n", block)
		}
		fmt.Fprintf(&text, "  strategy: %s\n  followup: %s\n",
			tag.Strategy, map[bool]string{true: "default", false: "fail"}[tag.Follows])
	}
	return text.String()
}

func (b Block) String() string {
	text := fmt.Sprintf("workers: [%s], strategy: %s", strings.Join(b.Workers, ", "), b.Strategy)
	if b.Set != "" {
		text = fmt.Sprintf("workers: [{set: %s, strategy: %s}]", b.Set, b.Strategy)
	}
	if b.Controller != "" {
		text += fmt.Sprintf(", controller: %s, topology_tolerance: %s", b.Controller, b.Tolerance)
	}
	var conditions []string
	if b.Limit > 0 {
		conditions = append(conditions, fmt.Sprint("max_concurrent_invocations ", b.Limit))
	}
	if b.Capacity > 0 {
		conditions = append(conditions, fmt.Sprintf("capacity_used %d%%", b.Capacity))
	}
	if len(conditions) > 0 {
		text += fmt.Sprintf(", invalidate: [%s]", strings.Join(conditions, ", "))
	}
	if b.Affinity != "" {
		text += fmt.Sprintf(", affinity: [%q]", b.Affinity)
	}
	return "{" + text + "}"
}

// route is one way that a script permits from a gateway to a worker.
type route struct {
	controller, worker Member
	rule               Rule
	// picked says that the gateway asks its picker first.
	picked bool
	// parts has the processes and links on the way,
	// and needs also what else must work for the call to be offered this way.
	parts, needs []string
}

func (r route) same(other route) bool {
	return r.controller.Label == other.controller.Label && r.worker.Label == other.worker.Label && r.rule == other.rule
}

// routes leaves out that a "same" block confines the followup, so give such a tag none.
func (s Script) routes(layout Layout, gateway Member, tag string) (routes []route) {
	blocks := s[tag].Blocks
	if s[tag].Follows {
		blocks = slices.Concat(blocks, s["default"].Blocks)
	}
	for _, block := range blocks {
		named := find(layout.Controllers, block.Controller)
		for _, worker := range layout.Workers {
			if !slices.Contains(block.Workers, worker.Label) && !slices.Contains(worker.Sets, block.Set) {
				continue
			}
			for _, controller := range layout.Controllers {
				r := route{controller: controller, worker: worker, rule: block.Rule, picked: block.Strategy == "min_latency"}
				r.parts = slices.Concat([]string{gateway.Label, controller.Label, worker.Label},
					links(gateway, controller), links(controller, worker))
				r.needs = r.parts
				if block.Controller != "" && controller.Label != named.Label {
					if block.Tolerance == "none" || block.Tolerance == "same" && worker.Zone != named.Zone {
						continue
					}
					// A named controller that is up but cannot reach the worker has the last word.
					r.needs = slices.Concat(r.parts, links(named, worker))
				}
				routes = append(routes, r)
			}
		}
	}
	return routes
}

func links(from, to Member) []string {
	if from.Zone == to.Zone {
		return []string{Link(from.Label), Link(to.Label)}
	}
	return []string{Link(from.Label), Link(from.Zone), Link(to.Zone), Link(to.Label)}
}
