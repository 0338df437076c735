package picker

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/scheduling/costs"
	"tappet/internal/spec"
	"tappet/policy"
)

func unit(n int) *node.PickTree { return &node.PickTree{Unit: n, Workers: []string{fmt.Sprint(n)}} }

func group(strategy policy.Strategy, children ...*node.PickTree) *node.PickTree {
	return &node.PickTree{Strategy: strategy, Children: children}
}

func pickerOf(order *node.PickTree) *Picker {
	p := &Picker{}
	p.SetPlans(&spec.Catalog{
		Functions: map[string]spec.Function{"f": {Routing: spec.Routing{Cost: "A + 2*B"}}},
		Services:  map[string]spec.Service{"A": {Address: "a:1"}, "B": {Address: "b:1"}},
	}, map[string]*node.PickTree{"id": order})
	return p
}

// expect takes each worker's two latencies. NaN is unknown.
func expect(t *testing.T, p *Picker, want []int, figures ...[2]float64) {
	t.Helper()
	latencies := map[string]spec.Latencies{}
	for i, pair := range figures {
		if !math.IsNaN(pair[0]) {
			latencies[fmt.Sprint(i+1)] = spec.Latencies{"A": pair[0], "B": pair[1]}
		}
	}
	p.SetLatencies(latencies)
	if got := p.units("id", "f", costs.Call{}); !slices.Equal(got, want) {
		t.Errorf("with %v the order is %v, want %v", figures, got, want)
	}
}

type pair = [2]float64

func TestCheapestFirst(t *testing.T) {
	p := pickerOf(group(policy.MinLatency, unit(1), unit(2), unit(3)))
	expect(t, p, []int{2, 1, 3}, pair{50, 30}, pair{80, 10}, pair{40, 40})
	expect(t, p, []int{3, 2, 1}, pair{spec.Unreachable, 1}, pair{math.NaN()}, pair{900, 900})
	expect(t, p, []int{1, 2, 3}, pair{5, 5}, pair{5, 5}, pair{5, 5})
	expect(t, p, []int{2, 1, 3}, pair{50, 30}, pair{80, 10}, pair{40, 40})
	p.latenciesAt = time.Now().Add(-2 * latenciesTTL)
	if got := p.units("id", "f", costs.Call{}); !slices.Equal(got, []int{1, 2, 3}) {
		t.Errorf("with old figures the order is %v", got)
	}
	if got := p.units("other", "f", costs.Call{}); got != nil {
		t.Errorf("an order that it does not know gave %v", got)
	}
}

func TestNearTiesDoNotFlap(t *testing.T) {
	p := pickerOf(group(policy.MinLatency, unit(1), unit(2)))
	expect(t, p, []int{2, 1}, pair{101, 0}, pair{100, 0})
	expect(t, p, []int{2, 1}, pair{98, 0}, pair{101, 0})
	expect(t, p, []int{1, 2}, pair{90, 0}, pair{101, 0})
	expect(t, p, []int{1, 2}, pair{101, 0}, pair{98, 0})
}

func TestGroupIsExhaustedAndCostsAsItsCheapest(t *testing.T) {
	p := pickerOf(group(policy.BestFirst, group(policy.MinLatency, unit(1), group(policy.BestFirst, unit(2), unit(3))),
		unit(4)))
	expect(t, p, []int{2, 3, 1, 4}, pair{20, 0}, pair{30, 0}, pair{10, 0}, pair{1, 0})
}

func TestOtherStrategiesKeepTheirMeaning(t *testing.T) {
	heavy := unit(2)
	heavy.Weight = 3
	for strategy, want := range map[policy.Strategy]bool{policy.Random: false, policy.Platform: true} {
		order, leads, sticky := group(strategy, unit(1), heavy), 0, true
		for i := range 4000 {
			r := ranking{key: fmt.Sprint("f", i), costOn: func(string) float64 { return 0 }}
			first := r.rank(order).units[0]
			leads, sticky = leads+first-1, sticky && r.rank(order).units[0] == first
		}
		if leads < 2800 || leads > 3200 || sticky != want {
			t.Errorf("%s: three parts in four led %d of 4000 times; sticky: %t", strategy, leads, sticky)
		}
	}
}
