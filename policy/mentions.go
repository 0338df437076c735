package policy

import (
	"strings"

	"tappet/policy/internal/syntax"
)

// Mentions returns the workers and sets that a tag names, itself, in its followup, or by way of affinity.
// Workers that these do not tell apart, and that are otherwise alike, get the same offers.
func (s *Script) Mentions(name string) (workers, sets []string) {
	for _, related := range s.Related(name) {
		tag := s.byName[related]
		if tag == nil {
			continue
		}
		for _, block := range tag.Blocks {
			for _, item := range block.Items {
				if !item.IsSet {
					workers = append(workers, item.Label)
				} else if item.Label != "" {
					sets = append(sets, item.Label)
				}
			}
		}
	}
	return workers, sets
}

// Related returns the tag, and those that it depends on through followups and affinity.
func (s *Script) Related(name string) (names []string) {
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		names = append(names, queue[0])
		tag := s.byName[queue[0]]
		if tag == nil {
			continue
		}
		if tag.FollowsDefault {
			queue = append(queue, DefaultTag)
		}
		for _, block := range tag.Blocks {
			for _, other := range affinityOf(block) {
				queue = append(queue, strings.TrimPrefix(other, "!"))
			}
		}
	}
	return names
}

func affinityOf(block syntax.Block) []string {
	if len(block.Items) == 0 {
		return nil
	}
	return block.Items[0].Rule.Affinity
}
