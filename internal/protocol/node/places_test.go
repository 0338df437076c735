package node

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

func countPlaces(places Places) map[Place]int {
	counts := map[Place]int{}
	for _, p := range places {
		counts[p]++
	}
	return counts
}

func TestPlacesSurviveTheirJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	one := func(prefix string, of int) string { return fmt.Sprint(prefix, random.IntN(of)) }
	for range 200 {
		var places, back Places
		for range random.IntN(40) {
			worker := one("w", 6)
			place := Place{Worker: worker, Rank: random.IntN(2), First: Hop{one("leg", 2), "at-" + worker}}
			if random.IntN(2) == 0 {
				place.First, place.Next = Hop{"controllers", one("c", 2)}, place.First
				place.StandsInFor = one("c", 2)
			}
			places = append(places, place)
		}
		text, err := json.Marshal(places)
		if err == nil {
			err = json.Unmarshal(text, &back)
		}
		if err != nil || !maps.Equal(countPlaces(places), countPlaces(back)) {
			t.Fatalf("%v became %s and then %v: %v", places, text, back, err)
		}
	}
}

func TestPlacesGrowWithControllersPlusWorkers(t *testing.T) {
	size := func(zones int) int {
		var places Places
		for c := range zones {
			for w := range 10 * zones {
				// Neighbours by label are in different zones.
				leg := fmt.Sprint("leg", c, w%zones == c)
				places = append(places, Place{
					Worker: fmt.Sprint("w", w), First: Hop{"controllers", fmt.Sprint(c)}, Next: Hop{leg, fmt.Sprint(w)},
				})
			}
		}
		text, _ := json.Marshal(places)
		return len(text)
	}
	if small, large := size(20), size(40); large > small*22/10 {
		t.Errorf("twice the zones took %d bytes, against %d", large, small)
	}
}

func FuzzPlaces(f *testing.F) {
	f.Add(`{"workers":[{"label":"a","address":"b"}],"ways":[{"leg":"l","ranges":[[0,1],[1,9]]}]}`)
	f.Add(`{"workers":[{"label":"a","address":"b"}],"ways":[{"leg":"l","ranges":[[0,1]]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var places, back Places
		if json.Unmarshal([]byte(text), &places) != nil {
			return
		}
		again, _ := json.Marshal(places)
		if err := json.Unmarshal(again, &back); err != nil || len(back) != len(places) {
			t.Errorf("%s became %v: %v", again, back, err)
		}
	})
}
