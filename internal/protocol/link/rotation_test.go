package link

import (
	"slices"
	"testing"
)

func TestRotationTriesEveryOtherControlPlaneBeforeTheLostOne(t *testing.T) {
	lists := [][]string{{"b"}, {"a", "b"}, {"b", "c"}, {"a", "b", "c"}, {"a", "b", "c", "d"}}
	for _, before := range lists {
		for _, after := range lists {
			var rotation Rotation
			const lost = "b"
			for rotation.Next(before) != lost {
				continue
			}
			var tried []string
			for range after {
				tried = append(tried, rotation.Next(after))
			}
			if tried[len(tried)-1] != lost || !slices.Equal(slices.Sorted(slices.Values(tried)), after) {
				t.Errorf("the list went from %q to %q, and after losing %q it tried %q", before, after, lost, tried)
			}
		}
	}
}

func TestRotationsStartAtEveryControlPlane(t *testing.T) {
	addresses := []string{"a", "b", "c"}
	firsts := map[string]bool{}
	for range 200 {
		firsts[new(Rotation).Next(addresses)] = true
	}
	if len(firsts) != len(addresses) {
		t.Errorf("200 members started only at %v", firsts)
	}
}
