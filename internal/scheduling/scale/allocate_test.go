package scale

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func zone(cpu int64, labels ...string) (workers []Worker) {
	for _, label := range labels {
		workers = append(workers, Worker{label, Room{cpu, 100}})
	}
	return workers
}

// onDemand has instances of one core. Its tiers are written "a b, c", and its running instances "a a b".
func onDemand(name string, demand int, tiers, running string) Function {
	f := Function{Name: name, Size: Room{1000, 1}, Demand: demand, Deflation: DefaultDeflation}
	for tier := range strings.SplitSeq(tiers, ",") {
		f.Tiers = append(f.Tiers, strings.Fields(tier))
	}
	for _, label := range strings.Fields(running) {
		f.Running = append(f.Running, Instance{Worker: label})
	}
	return f
}

func describe(plan Plan) string {
	var parts []string
	for _, w := range plan.Workers {
		for _, o := range w.Actions {
			text := fmt.Sprintf("%s/%s %v", w.Label, o.Function, o.CPU)
			if o.Spare > 0 {
				text += fmt.Sprint(" spare ", o.Spare)
			}
			if o.End > 0 {
				text += fmt.Sprint(" end ", o.End)
			}
			if w.Contended {
				text += fmt.Sprint(" cap ", o.Cap)
			}
			parts = append(parts, strings.ReplaceAll(text, "1000", "1"))
		}
	}
	return strings.Join(parts, "; ")
}

func TestPlacement(t *testing.T) {
	for _, c := range []struct {
		name      string
		functions []Function
		want      string
	}{
		{
			"instances stay together", []Function{
				onDemand("f", 3, "a b", ""), onDemand("g", 3, "a b", ""),
			}, "a/f [1 1 1]; b/g [1 1 1]",
		},
		{"the first tier fills first", []Function{onDemand("f", 5, "b, a", "")}, "a/f [1]; b/f [1 1 1 1]"},
		{"instances return to the first tier", []Function{onDemand("f", 1, "b, a", "a")}, "a/f [] spare 1; b/f [1]"},
		{"spares are only marked", []Function{onDemand("f", 1, "a", "a a a")}, "a/f [1] spare 2"},
		{
			"spares end when their room is needed", []Function{
				onDemand("f", 1, "a", "a a a"), onDemand("g", 2, "a", ""),
			}, "a/f [1] spare 1 end 1; a/g [1 1]",
		},
		{
			"a busy neighbour is capped", []Function{
				onDemand("f", 9, "a", "a a a a"), onDemand("g", 1, "a", ""),
			}, "a/f [1 1 1] end 1 cap 3; a/g [1] cap 1",
		},
		{
			"a neighbour with a choice makes way", []Function{
				onDemand("f", 4, "a b", "a a a a"), onDemand("g", 4, "a", ""),
			}, "a/f [] end 4; a/g [1 1 1 1]; b/f [1 1 1 1]",
		},
		{"a worker that is not permitted keeps none", []Function{onDemand("f", 1, "a gone", "b")}, "a/f [1]; b/f [] spare 1"},
	} {
		if got := describe(allocate(t, Snapshot{Workers: zone(4000, "a", "b"), Functions: c.functions})); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestTheSmallestIsSpareAndIsReused(t *testing.T) {
	f := onDemand("f", 1, "a b", "")
	f.Running = []Instance{{Worker: "a", CPU: 700}, {Worker: "b", CPU: 1000}}
	s := Snapshot{Workers: zone(4000, "a", "b"), Functions: []Function{f}}
	for _, want := range []string{"a/f [] spare 1; b/f [1]", "a/f [1]; b/f [1]"} {
		plan := allocate(t, s)
		if got := describe(plan); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		s = apply(s, plan)
		s.Functions[0].Demand++
	}
}

func TestDeflationIsGradualAndIsUndone(t *testing.T) {
	s := Snapshot{
		Reclaim:   Deflate,
		Workers:   zone(4000, "a"),
		Functions: []Function{onDemand("f", 4, "a", "a a a a"), onDemand("g", 0, "a", "")},
	}
	for i, phase := range []struct {
		demand int
		want   string
	}{
		{1, "a/f [900 900 900 900] cap 4; a/g [] cap 0"},
		{1, "a/f [800 800 800 800] cap 4; a/g [] cap 0"},
		{1, "a/f [750 750 750 750] cap 4; a/g [1] cap 1"},
		{2, "a/f [1 1] end 2 cap 2; a/g [1 1] cap 2"},
		{0, "a/f [1 1 1 1]; a/g [] end 2"},
		{1, "a/f [900 900 900 900] cap 4; a/g [] cap 0"},
		{0, "a/f [1 1 1 1]"},
	} {
		s.Functions[1].Demand = phase.demand
		plan := allocate(t, s)
		if got := describe(plan); got != phase.want {
			t.Errorf("round %d:\n got %s\nwant %s", i, got, phase.want)
		}
		s = apply(s, plan)
	}
}

func TestDeflationFillsLeftoverRoom(t *testing.T) {
	s := Snapshot{Reclaim: Deflate, Workers: zone(2400, "a"), Functions: []Function{onDemand("f", 9, "a", "")}}
	if got, want := describe(allocate(t, s)), "a/f [800 800 800] cap 3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLeftoverRoomGoesToWhoIsUnderItsShare(t *testing.T) {
	f, g := onDemand("f", 9, "a", ""), onDemand("g", 9, "a", "a")
	f.Size.CPU, f.Running = 500, slices.Repeat([]Instance{{Worker: "a", CPU: 500}}, 3)
	f.Running = append(f.Running, Instance{Worker: "a", CPU: 400})
	s := Snapshot{Reclaim: Deflate, Workers: zone(2900, "a"), Functions: []Function{f, g}}
	s.Functions[1].Weight = 1.5
	if got := allocate(t, s).Functions; got[0].CPU != 1500 || got[1].CPU != 1400 {
		t.Errorf("got %+v, want the last 400 to go to g", got)
	}
}

func TestSharesInTwoLevels(t *testing.T) {
	// Memory is shared as CPU is, when it is what runs out.
	for _, size := range []Room{{1000, 1}, {1, 4}} {
		s := Snapshot{Workers: []Worker{{"a", Room{24_000, 96}}}, Tenants: map[string]float64{"big": 2}}
		for i, c := range []struct {
			tenant string
			weight float64
			demand int
		}{{"small", 1, 50}, {"big", 1, 1}, {"big", 1, 50}, {"big", 2, 50}} {
			f := onDemand(fmt.Sprint(i), c.demand, "a", "")
			f.Tenant, f.Weight, f.Size = c.tenant, c.weight, size
			s.Functions = append(s.Functions, f)
		}
		s.Functions[0].Running = slices.Repeat([]Instance{{Worker: "a"}}, 24)
		var got []int
		for _, g := range allocate(t, s).Functions {
			got = append(got, g.Granted)
		}
		if want := []int{8, 1, 5, 10}; !slices.Equal(got, want) {
			t.Errorf("size %v: granted %v, want %v", size, got, want)
		}
	}
}

func TestATenantOfManyFunctionsKeepsItsShare(t *testing.T) {
	s := Snapshot{Workers: zone(8000, "a"), Functions: []Function{onDemand("a", 8, "a", "a a a a a a a a")}}
	for i := range 20 {
		s.Functions = append(s.Functions, onDemand(fmt.Sprint("b", i), 1, "a", ""))
		s.Functions[i+1].Tenant = "many"
	}
	if got := allocate(t, s).Functions[0].Granted; got != 4 {
		t.Errorf("the tenant of one function has %d of 8, want 4", got)
	}
}

func TestWanted(t *testing.T) {
	wait := &Target{Wait: 100 * ms, Percentile: 95}
	for _, c := range []struct {
		f       Function
		wanted  int
		problem error
	}{
		{Function{Target: wait, Load: load(10, 200*ms), Demand: 9}, 5, nil},
		{Function{Target: wait, Load: load(10, 200*ms), Min: 7}, 7, nil},
		{Function{Target: wait, Load: load(10, 0)}, 1, nil},
		{Function{Target: wait, Load: load(10, 0), Demand: 50, Running: make([]Instance, 2)}, 4, nil},
		{Function{Target: wait, Load: load(0, 200*ms), Demand: 3}, 1, nil},
		{Function{Target: wait, Load: load(0, 200*ms)}, 0, nil},
		{Function{Load: load(10, 200*ms), Demand: 2}, 2, nil},
		{Function{Target: &Target{Deadline: 100 * ms, Percentile: 95}, Load: load(10, 200*ms)}, 6, ErrDeadline},
	} {
		g := allocate(t, Snapshot{Functions: []Function{c.f}}).Functions[0]
		if g.Wanted != c.wanted || !errors.Is(g.Problem, c.problem) {
			t.Errorf("%+v: got %+v", c.f, g)
		}
	}
}

func TestMalformedSnapshots(t *testing.T) {
	for want, s := range map[string]Snapshot{
		`worker "a" is listed twice`:   {Workers: zone(1, "a", "a")},
		`function "f" is listed twice`: {Functions: []Function{{Name: "f"}, {Name: "f"}}},
		`function "f": the deflation`:  {Functions: []Function{{Name: "f", Deflation: 1}}},
		`tenant "t": a weight`:         {Functions: []Function{{Tenant: "t"}}, Tenants: map[string]float64{"t": -1}},
	} {
		if _, err := Allocate(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
