package proof

import (
	"slices"

	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// classes groups the workers that only their labels and sets tell apart.
type classes struct {
	// of is each worker's class, by its place in the topology. byLabel and bySet hold such places.
	of      []int
	count   int
	byLabel map[string]int
	bySet   map[string][]int
}

func (s *System) classify() *classes {
	type traits struct {
		zone, platform string
		distribution   policy.Distribution
		oneSlot, out   bool
	}
	c := &classes{byLabel: map[string]int{}, bySet: map[string][]int{}}
	numbers := map[traits]int{}
	for i, w := range s.Workers {
		key := traits{
			zone:         w.Zone,
			distribution: s.Topology.Workers[i].Distribution,
			oneSlot:      w.Slots == 1,
			out:          topologies.Unavailable(w),
		}
		if w.Platform != nil {
			key.platform = w.Label
		}
		if _, known := numbers[key]; !known {
			numbers[key] = len(numbers)
		}
		c.of = append(c.of, numbers[key])
		c.byLabel[w.Label] = i
		for _, set := range w.Sets {
			c.bySet[set] = append(c.bySet[set], i)
		}
	}
	c.count = len(numbers)
	return c
}

// sample returns the topology with at most each workers of every kind that the tags and the places tell apart.
func (s *System) sample(each int, places spec.Places, tags ...string) *policy.Topology {
	if s.classes == nil {
		s.classes = s.classify()
	}
	labels, sets := slices.Clone(places.Workers), slices.Clone(places.Sets)
	for _, tag := range tags {
		moreLabels, moreSets := s.Parsed.Mentions(tag)
		fencedLabels, fencedSets := s.fences.places(tag)
		labels = slices.Concat(labels, moreLabels, fencedLabels)
		sets = slices.Concat(sets, moreSets, fencedSets)
	}
	class := slices.Clone(s.classes.of)
	count := s.classes.count
	for set := range setOf(sets) {
		inside := map[int]int{}
		for _, i := range s.classes.bySet[set] {
			if inside[class[i]] == 0 {
				inside[class[i]] = count
				count++
			}
			class[i] = inside[class[i]]
		}
	}
	for _, label := range labels {
		if i, known := s.classes.byLabel[label]; known {
			class[i] = count
			count++
		}
	}
	sample := &policy.Topology{Controllers: s.Topology.Controllers}
	taken := make([]int, count)
	for i, number := range class {
		taken[number]++
		if taken[number] <= each {
			sample.Workers = append(sample.Workers, s.Topology.Workers[i])
		}
	}
	return sample
}
