package policy

import (
	"maps"
	"slices"
	"strings"

	"tappet/internal/source"
	"tappet/policy/internal/syntax"
)

// Check warns about what is legal but probably not meant,
// and gives an error for a rule that a worker cannot be held to.
// With a nil topology it looks at the script alone.
func (s *Script) Check(topology *Topology) Diagnostics {
	var found Diagnostics
	var members census
	if topology != nil {
		members = newCensus(topology)
	}
	for _, tag := range s.tags {
		s.checkFollowup(tag, &found)
		checkShadows(tag, &found)
		s.checkMixedOrders(tag, topology != nil && len(topology.Controllers) > 0, &found)
		for _, block := range tag.Blocks {
			s.checkAffinity(tag, block, &found)
			if topology != nil {
				checkLabels(tag, block, members, &found)
				checkEnforceable(tag, block, members, &found)
				checkController(tag, block, members, &found)
				checkCarried(tag, block, members, &found)
			}
		}
	}
	return found.Sorted()
}

func (s *Script) checkFollowup(tag *syntax.Tag, found *Diagnostics) {
	if !tag.FollowsDefault || s.byName[DefaultTag] != nil {
		return
	}
	found.Warnf(firstSet(tag.FollowupPos, tag.Pos), `add a "default" tag, or write "followup: fail"`,
		"tag %q: its followup is the default tag, which the script lacks, so a call that finds no worker fails", tag.Name)
}

// checkMixedOrders warns where a tag orders blocks or sets by both random and platform. Envoy picks among those orders
// once for each call, so both act as random.
func (s *Script) checkMixedOrders(tag *syntax.Tag, hasControllers bool, found *Diagnostics) {
	orders := outerOrders(tag, hasControllers)
	if followup := s.byName[DefaultTag]; tag.FollowsDefault && followup != nil {
		for strategy, pos := range outerOrders(followup, hasControllers) {
			orders[strategy] = firstSet(orders[strategy], pos)
		}
	}
	_, random := orders[Random]
	if pos, sticky := orders[Platform]; random && sticky {
		found.Warnf(pos, "use one of the two, or best_first",
			"tag %q: both random and platform order its blocks or sets, so both act as random", tag.Name)
	}
}

// outerOrders returns the strategies that a tag uses among blocks or sets, each with a place where it does.
// Workers that each go through their own controllers count as sets do.
func outerOrders(tag *syntax.Tag, hasControllers bool) map[Strategy]source.Pos {
	orders := map[Strategy]source.Pos{}
	for _, block := range tag.Blocks {
		if len(block.Items) > 1 && walkedApart(block, hasControllers) {
			orders[block.Strategy] = firstSet(block.StrategyPos, block.Pos)
		}
	}
	if len(tag.Blocks) > 1 {
		orders[tag.Strategy] = firstSet(tag.StrategyPos, tag.Pos)
	}
	return orders
}

func (s *Script) checkAffinity(tag *syntax.Tag, block syntax.Block, found *Diagnostics) {
	for _, other := range affinityOf(block) {
		if name := strings.TrimPrefix(other, "!"); !s.HasTag(name) {
			found.Warnf(block.AffinityPos, source.Suggest(name, s.Tags()),
				"tag %q: affinity names %q, which is not a tag", tag.Name, name)
		}
	}
}

func checkLabels(tag *syntax.Tag, block syntax.Block, topology census, found *Diagnostics) {
	for _, item := range block.Items {
		if item.Label == "" || len(topology.of(item)) > 0 {
			continue
		}
		var labels, sets []string
		for _, w := range topology.Workers {
			labels = append(labels, w.Label)
			sets = append(sets, w.Sets...)
		}
		switch {
		case item.IsSet && slices.Contains(labels, item.Label):
			found.Warnf(item.Pos, `that is a worker: write "wrk:"`, "tag %q: no worker is in the set %q", tag.Name, item.Label)
		case item.IsSet:
			found.Warnf(item.Pos, source.Suggest(item.Label, sets), "tag %q: no worker is in the set %q", tag.Name, item.Label)
		case slices.Contains(sets, item.Label):
			found.Warnf(item.Pos, `that is a set: write "set:"`, "tag %q: no worker has the label %q", tag.Name, item.Label)
		default:
			found.Warnf(item.Pos, source.Suggest(item.Label, labels), "tag %q: no worker has the label %q", tag.Name, item.Label)
		}
	}
}

var whileDown = map[syntax.Tolerance]string{
	syntax.TolerateAll:  "the block is placed without it",
	syntax.TolerateSame: "the block is skipped, and the followup has no zone to use",
	syntax.TolerateNone: "the block is skipped",
}

func checkController(tag *syntax.Tag, block syntax.Block, topology census, found *Diagnostics) {
	if block.Controller == "" {
		return
	}
	pos := firstSet(block.ControllerPos, block.Pos)
	named, known := topology.controller(block.Controller)
	switch {
	case !known:
		var labels []string
		for _, c := range topology.Controllers {
			labels = append(labels, c.Label)
		}
		found.Warnf(
			pos,
			source.Suggest(named.Label, labels),
			"tag %q: no controller has the label %q, so it counts as down: %s",
			tag.Name,
			named.Label,
			whileDown[block.Tolerance],
		)
	case named.Zone != "":
		checkSpill(tag, block, named, topology, found)
	case block.Tolerance == syntax.TolerateSame:
		found.Warnf(pos, "give the controller a zone",
			"tag %q: controller %q has no zone, so while it is down %s", tag.Name, named.Label, whileDown[block.Tolerance])
	}
}

// checkSpill warns about a block that names a controller and can reach workers outside its zone. Authors expect a
// controller to confine calls to its zone, and it does not.
func checkSpill(tag *syntax.Tag, block syntax.Block, named Controller, topology census, found *Diagnostics) {
	if !topology.some(block, func(w *Worker) bool { return w.Zone != named.Zone }) {
		return
	}
	outside := map[string]bool{}
	for offer := range newPlanner(topology.Topology, "").block(block, anyZone).Offers() {
		if topology.selected[selector{label: offer.Worker}][0].Zone != named.Zone {
			outside[offer.Worker] = true
		}
	}
	if len(outside) == 0 {
		return
	}
	workers := slices.Sorted(maps.Keys(outside))
	if len(workers) > 3 {
		workers = append(workers[:3], "others")
	}
	found.Warnf(
		firstSet(block.ControllerPos, block.Pos),
		`to keep calls there, name a set in that zone, or use "distribution: isolated" with "topology_tolerance" none or same`,
		"tag %q: the block of controller %q can spill out of the zone %q, to %s",
		tag.Name,
		named.Label,
		named.Zone,
		strings.Join(workers, ", "),
	)
}

func firstSet(pos, fallback source.Pos) source.Pos {
	if pos.Line == 0 {
		return fallback
	}
	return pos
}
