package proof

import (
	"math"
	"slices"
	"strings"

	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// company answers what affinity asks: which tags can be running on a worker.
type company struct {
	*System
	offers map[[2]string][]policy.Offer
	// doubt is the least size of a scenario that searches may have missed.
	doubt int
}

func (s *System) company() *company { return &company{s, map[[2]string][]policy.Offer{}, math.MaxInt} }

func (c *company) offersOn(worker, tag string) []policy.Offer {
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

// possible is false only if the offer can never be accepted beside the given tags. It errs toward true.
func (c *company) possible(offer policy.Offer, beside ...string) bool {
	return c.fits(offer, beside) && !slices.ContainsFunc(required(offer), func(tag string) bool {
		return !c.canRun(offer.Worker, tag)
	})
}

// fits reports whether the offer's rule leaves room for the calls that it requires, and for those beside.
func (c *company) fits(offer policy.Offer, beside []string) bool {
	running := slices.Compact(slices.Sorted(slices.Values(append(required(offer), beside...))))
	slots := 0
	// A sample tells workers apart by no other number of slots.
	if c.workers[offer.Worker].Slots == 1 {
		slots = 1
	}
	return Load{Calls: len(running), Running: running}.Refusal(policy.Offer{Rule: offer.Rule}, slots) == ""
}

// canRun finds the least fixed point, since tags that only require each other never get a first call in.
func (c *company) canRun(worker, tag string) bool {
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

// gather admits the calls that the offer requires, one after another. It errs toward false.
func (c *company) gather(offer policy.Offer, load Load) (Load, bool) {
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
