package proof

import (
	"math"
	"slices"
	"strings"

	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// affinities works out which tags can be running on a worker, which is what an affinity rule depends on.
type affinities struct {
	*System
	offers map[[2]string][]policy.Offer
	// smallestMissed is a lower bound on the size of any scenario that a search could neither find nor rule out.
	smallestMissed int
}

func (s *System) affinities() *affinities {
	return &affinities{s, map[[2]string][]policy.Offer{}, math.MaxInt}
}

func (c *affinities) offersOn(worker, tag string) []policy.Offer {
	offers, known := c.offers[[2]string{worker, tag}]
	if !known {
		alone := policy.Topology{
			Workers: []policy.Worker{
				topologies.WorkerForScript(c.workers[worker].Profile, c.Settings),
			},
			Controllers: c.Topology.Controllers,
		}
		offers = slices.Collect(offersOf(c.Parsed.Plan(tag, &alone, "")))
		c.offers[[2]string{worker, tag}] = offers
	}
	return offers
}

// required returns the tags that must be running for the offer to be accepted.
func required(offer policy.Offer) (tags []string) {
	for _, entry := range offer.Rule.Affinity {
		if !strings.HasPrefix(entry, "!") {
			tags = append(tags, entry)
		}
	}
	return tags
}

// possible reports whether the offer could be accepted while the given tags are running. False is certain, and true is
// not.
func (c *affinities) possible(offer policy.Offer, beside ...string) bool {
	return c.fits(offer, beside) && !slices.ContainsFunc(required(offer), func(tag string) bool {
		return !c.canRun(offer.Worker, tag)
	})
}

// fits reports whether the offer's rule leaves room for the calls that it requires, and for those beside.
func (c *affinities) fits(offer policy.Offer, beside []string) bool {
	running := slices.Compact(slices.Sorted(slices.Values(append(required(offer), beside...))))
	slots := 0
	// System.sample distinguishes only workers with one slot from those with more, so only that may count here.
	if c.workers[offer.Worker].Slots == 1 {
		slots = 1
	}
	return Load{Calls: len(running), Running: running}.Refusal(policy.Offer{Rule: offer.Rule}, slots) == ""
}

// canRun reports whether a call with the tag can ever be admitted on the worker. It finds the least fixed point, since
// tags that only require each other never get a first call in.
func (c *affinities) canRun(worker, tag string) bool {
	asked := []string{tag}
	can := map[string]bool{}
	for grew := true; grew && !can[tag]; {
		grew = false
		for i := 0; i < len(asked); i++ {
			for _, offer := range c.offersOn(worker, asked[i]) {
				met := c.fits(offer, nil)
				for _, other := range required(offer) {
					met = met && can[other]
					if !slices.Contains(asked, other) {
						asked = append(asked, other)
					}
				}
				if met && !can[asked[i]] {
					can[asked[i]] = true
					grew = true
				}
			}
		}
	}
	return can[tag]
}

// admitRequired adds to load the calls that the offer's affinity requires, one after another, and reports whether the
// offer is then accepted. True is certain, and false is not.
func (c *affinities) admitRequired(offer policy.Offer, load Load) (Load, bool) {
	for _, tag := range required(offer) {
		if slices.Contains(load.Running, tag) {
			continue
		}
		if !slices.ContainsFunc(c.offersOn(offer.Worker, tag), func(o policy.Offer) bool {
			return c.accepts(o, load) && (!o.Share.OneCall || load.Calls == 0 && o.Controller != offer.Controller)
		}) {
			return load, false
		}
		load = load.with(tag)
	}
	return load, c.accepts(offer, load)
}
