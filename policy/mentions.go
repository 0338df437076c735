package policy

import (
	"strings"

	"tappet/policy/internal/syntax"
)

// Mentions returns the workers and sets that a tag names, itself, in its followup, or by way of affinity.
// Workers that these do not tell apart, and that are otherwise alike, get the same offers.
func (s *Script) Mentions(name string) (workers, sets []string) {
	seen := map[*syntax.Tag]bool{nil: true}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		tag := s.byName[queue[0]]
		if seen[tag] {
			continue
		}
		seen[tag] = true
		if tag.FollowsDefault {
			queue = append(queue, DefaultTag)
		}
		for _, block := range tag.Blocks {
			for _, item := range block.Items {
				if !item.IsSet {
					workers = append(workers, item.Label)
				} else if item.Label != "" {
					sets = append(sets, item.Label)
				}
			}
			for _, other := range affinityOf(block) {
				queue = append(queue, strings.TrimPrefix(other, "!"))
			}
		}
	}
	return workers, sets
}

func affinityOf(block syntax.Block) []string {
	if len(block.Items) == 0 {
		return nil
	}
	return block.Items[0].Rule.Affinity
}
