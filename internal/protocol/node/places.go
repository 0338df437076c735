package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// Place is one worker under one rule, with the way to it.
type Place struct {
	Worker string
	// Rank is lower for the places that the policy prefers.
	Rank int
	// First is the gateway's hop, and Next the controller's, if there is one.
	First, Next Hop
	// StandsInFor is the address of a controller. The place counts only while that one is out of reach.
	StandsInFor string
}

// Hop is one endpoint of one leg. Envoy takes the offer from there, so the room can reach only what the plan permits.
type Hop struct {
	Leg     string `json:"leg"`
	Address string `json:"address"`
}

// Places are in no order. Every controller may have a way to every worker, so their JSON lists each worker once,
// and each way once with the ranges of workers that it leads to.
type Places []Place

type placesJSON struct {
	Workers []workerJSON `json:"workers"`
	Ways    []wayJSON    `json:"ways"`
}

type workerJSON struct {
	Label   string `json:"label"`
	Address string `json:"address"`
}

// way is what the places of one leg have in common.
type way struct {
	Rank        int    `json:"rank,omitempty"`
	Controller  Hop    `json:"controller,omitzero"`
	Leg         string `json:"leg"`
	StandsInFor string `json:"stands_in_for,omitempty"`
}

type wayJSON struct {
	way
	// Ranges have the index of a first worker, and the one after the last.
	Ranges [][2]int `json:"ranges"`
}

func (p Place) split() (way, workerJSON) {
	w, last := way{Rank: p.Rank, StandsInFor: p.StandsInFor}, p.First
	if p.Next.Leg != "" {
		w.Controller, last = p.First, p.Next
	}
	w.Leg = last.Leg
	return w, workerJSON{p.Worker, last.Address}
}

func (w way) to(worker workerJSON) Place {
	place := Place{Worker: worker.Label, Rank: w.Rank, First: Hop{w.Leg, worker.Address}, StandsInFor: w.StandsInFor}
	if w.Controller.Leg != "" {
		place.First, place.Next = w.Controller, place.First
	}
	return place
}

// MarshalJSON puts the workers that have the same ways side by side, which makes for few ranges.
func (places Places) MarshalJSON() ([]byte, error) {
	var out placesJSON
	numbers, waysTo := map[way]int{}, map[workerJSON][]int{}
	for _, place := range places {
		w, worker := place.split()
		if _, known := numbers[w]; !known {
			numbers[w] = len(out.Ways)
			out.Ways = append(out.Ways, wayJSON{way: w})
		}
		waysTo[worker] = append(waysTo[worker], numbers[w])
	}
	out.Workers = slices.SortedFunc(maps.Keys(waysTo), func(a, b workerJSON) int {
		return cmp.Or(slices.Compare(waysTo[a], waysTo[b]), cmp.Compare(a.Label, b.Label), cmp.Compare(a.Address, b.Address))
	})
	for i, worker := range out.Workers {
		for _, number := range waysTo[worker] {
			ranges := &out.Ways[number].Ranges
			if last := len(*ranges) - 1; last >= 0 && (*ranges)[last][1] == i {
				(*ranges)[last][1]++
			} else {
				*ranges = append(*ranges, [2]int{i, i + 1})
			}
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON is the reverse of MarshalJSON, but for the order.
func (places *Places) UnmarshalJSON(text []byte) error {
	var in placesJSON
	if err := json.Unmarshal(text, &in); err != nil {
		return err
	}
	*places = nil
	for _, w := range in.Ways {
		for _, r := range w.Ranges {
			if r[0] < 0 || r[0] > r[1] || r[1] > len(in.Workers) {
				return errors.New("a range of the room's places is outside its workers")
			}
			for _, worker := range in.Workers[r[0]:r[1]] {
				*places = append(*places, w.to(worker))
			}
		}
	}
	return nil
}
