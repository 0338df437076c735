package scale

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"

	"tappet/internal/util/arith"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// drawSnapshot draws small zones with mixed sizes and tiers, and instances that may be anywhere and too many.
func drawSnapshot(t *rapid.T) Snapshot {
	n := func(low, high int) int { return rapid.IntRange(low, high).Draw(t, "n") }
	s := Snapshot{Reclaim: Reclaim(n(0, 1)), Tenants: map[string]float64{"0": float64(n(1, 3)), "1": float64(n(1, 3))}}
	for i := range n(1, 4) {
		s.Workers = append(s.Workers, Worker{fmt.Sprint("w", i), Room{int64(n(1, 16)) * 500, int64(n(4, 32))}})
	}
	for i := range n(1, 6) {
		f := Function{
			Name:         fmt.Sprint("f", i),
			Tenant:       fmt.Sprint(n(0, 2)),
			Weight:       float64(n(1, 3)),
			Size:         Room{int64(n(0, 8)) * 250, int64(n(0, 4))},
			MaxPerWorker: n(0, 1) * n(1, 6),
			Deflation:    float64(n(0, 5)) / 10,
			Demand:       n(0, 16),
			Tiers:        make([][]string, 2),
		}
		if n(0, 1) == 1 {
			f.Target, f.Load = &Target{Wait: 100 * ms, Percentile: 95}, load(float64(n(0, 100)), 100*ms)
		}
		for _, w := range s.Workers {
			if tier := n(0, 2); tier < 2 {
				f.Tiers[tier] = append(f.Tiers[tier], w.Label)
			}
			for range n(0, 1) * n(0, 5) {
				f.Running = append(f.Running, Instance{w.Label, f.Size.CPU * int64(10-n(0, 3)) / 10, n(0, 4) == 4})
			}
		}
		s.Functions = append(s.Functions, f)
	}
	return s
}

type fataler interface{ Fatalf(string, ...any) }

func allocate(t fataler, s Snapshot) Plan {
	plan, err := Allocate(s)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return plan
}

// apply does what workers would.
func apply(s Snapshot, plan Plan) Snapshot {
	running := map[string][]Instance{}
	for _, w := range plan.Workers {
		for _, o := range w.Actions {
			old := slices.Clone(s.Functions[slices.IndexFunc(s.Functions, func(f Function) bool {
				return f.Name == o.Function
			})].Running)
			old = slices.DeleteFunc(old, func(i Instance) bool { return i.Worker != w.Label })
			slices.SortFunc(old, func(a, b Instance) int { return cmp.Compare(b.CPU, a.CPU) })
			for _, cpu := range o.CPU {
				running[o.Function] = append(running[o.Function], Instance{w.Label, cpu, false})
			}
			for i := range o.Spare {
				running[o.Function] = append(running[o.Function], Instance{w.Label, old[o.Keep+i].CPU, true})
			}
		}
	}
	s.Functions = slices.Clone(s.Functions)
	for i, f := range s.Functions {
		s.Functions[i].Running = running[f.Name]
	}
	return s
}

// usage returns each worker's room left, with or without spare instances, and each function's kept instances on it.
func usage(s Snapshot, withSpare bool) (free map[string]Room, kept map[[2]string]int) {
	free, kept = map[string]Room{}, map[[2]string]int{}
	for _, w := range s.Workers {
		free[w.Label] = w.Capacity
	}
	for _, f := range s.Functions {
		for _, i := range f.Running {
			if !i.Spare {
				kept[[2]string{f.Name, i.Worker}]++
			}
			if !i.Spare || withSpare {
				free[i.Worker] = free[i.Worker].plus(Room{i.CPU, f.Size.Memory}, -1)
			}
		}
	}
	return free, kept
}

func TestCapacityAndPermissionsHold(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		for range 4 {
			s = apply(s, allocate(t, s))
			free, kept := usage(s, true)
			for label, room := range free {
				if room.CPU < 0 || room.Memory < 0 {
					t.Fatalf("%s is overfull: %v", label, room)
				}
				for _, f := range s.Functions {
					n := kept[[2]string{f.Name, label}]
					if n > 0 && !slices.Contains(slices.Concat(f.Tiers...), label) || f.MaxPerWorker > 0 && n > f.MaxPerWorker {
						t.Fatalf("%s keeps %d on %s", f.Name, n, label)
					}
				}
			}
		}
	})
}

// guarantee works out the promise of the package comment in whole numbers.
func guarantee(s Snapshot, plan Plan, f Function) (instances int) {
	for _, w := range s.Workers {
		may := func(g Function) bool {
			return slices.Contains(slices.Concat(g.Tiers...), w.Label) && w.Capacity.holds(g.Size)
		}
		var tenants, siblings int64
		var grain Room
		seen := map[string]bool{}
		for i, g := range s.Functions {
			if plan.Functions[i].Wanted == 0 || !may(g) {
				continue
			}
			grain = Room{arith.GCD(grain.CPU, g.Size.CPU), arith.GCD(grain.Memory, g.Size.Memory)}
			if !seen[g.Tenant] {
				seen[g.Tenant] = true
				tenants += int64(cmp.Or(s.Tenants[g.Tenant], 1))
			}
			if g.Tenant == f.Tenant {
				siblings += int64(g.Weight)
			}
		}
		if may(f) && siblings > 0 {
			own := int64(cmp.Or(s.Tenants[f.Tenant], 1) * f.Weight)
			cpu := w.Capacity.CPU - w.Capacity.CPU%max(grain.CPU, 1)
			memory := w.Capacity.Memory - w.Capacity.Memory%max(grain.Memory, 1)
			part := Room{cpu * own / (tenants * siblings), memory * own / (tenants * siblings)}
			instances += min(part.count(f.Size), cmp.Or(f.MaxPerWorker, maxInstances))
		}
	}
	return instances
}

func TestEachGetsItsGuaranteeOrItsDemand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		plan := allocate(t, s)
		for i, g := range plan.Functions {
			f := s.Functions[i]
			want := min(guarantee(s, plan, f), g.Wanted)
			if g.Guaranteed != want || g.Granted < want || g.CPU < int64(want)*f.Size.CPU {
				t.Fatalf("%+v, but the guarantee is %d", g, want)
			}
			if g.CPU > int64(g.Wanted)*f.Size.CPU {
				t.Fatalf("%+v has more than it wants", g)
			}
		}
	})
}

func TestEqualInstancesGetThePapersGuarantee(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, size := drawSnapshot(t), Room{CPU: 750}
		capacity, labels, siblings, tenants := 0, []string{}, map[string]float64{}, 0.0
		for _, w := range s.Workers {
			capacity, labels = capacity+w.Capacity.count(size), append(labels, w.Label)
		}
		for i := range s.Functions {
			f := &s.Functions[i]
			f.Size, f.Tiers, f.MaxPerWorker = size, [][]string{labels}, 0
			if siblings[f.Tenant] == 0 {
				tenants += cmp.Or(s.Tenants[f.Tenant], 1)
			}
			siblings[f.Tenant] += f.Weight
		}
		for i, g := range allocate(t, s).Functions {
			f := s.Functions[i]
			want := min(g.Wanted, capacity*int(cmp.Or(s.Tenants[f.Tenant], 1)*f.Weight)/int(tenants*siblings[f.Tenant]))
			if g.Granted < want {
				t.Fatalf("%+v, want %d", g, want)
			}
		}
	})
}

func TestNothingIsIdleWhileItIsWanted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		s.Reclaim = Terminate
		plan := allocate(t, s)
		free, kept := usage(apply(s, plan), false)
		for i, f := range s.Functions {
			for _, label := range slices.Concat(f.Tiers...) {
				below := f.MaxPerWorker == 0 || kept[[2]string{f.Name, label}] < f.MaxPerWorker
				if g := plan.Functions[i]; g.Granted < g.Wanted && below && free[label].holds(f.Size) {
					t.Fatalf("%+v is short, and %s has %v free", g, label, free[label])
				}
			}
		}
	})
}

func TestDeflationNeverGivesLessThanTermination(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		s.Reclaim = Terminate
		terminated := allocate(t, s)
		s.Reclaim = Deflate
		for i, g := range allocate(t, s).Functions {
			if other := terminated.Functions[i]; g.CPU < other.CPU || g.Granted < other.Granted {
				t.Fatalf("deflation gives %+v, and termination %+v", g, other)
			}
		}
	})
}

func TestPlansSettleOnWhatWasGranted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		for range 15 {
			s = apply(s, allocate(t, s))
		}
		plan := allocate(t, s)
		if next := apply(s, plan); !reflect.DeepEqual(s, next) {
			t.Fatalf("still changing:\n%+v\n%+v", s, next.Functions)
		}
		for i, f := range s.Functions {
			var cpu int64
			for _, instance := range f.Running {
				if instance.Spare {
					continue
				}
				cpu += instance.CPU
				if float64(instance.CPU) < float64(f.Size.CPU)*(1-f.Deflation)-1e-6 {
					t.Fatalf("%+v is deflated past its threshold", f)
				}
			}
			if cpu != plan.Functions[i].CPU {
				t.Fatalf("%s runs on %d, and was granted %+v", f.Name, cpu, plan.Functions[i])
			}
		}
	})
}

func TestOrderOfTheSnapshotMakesNoDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		want := allocate(t, s)
		slices.Reverse(s.Workers)
		slices.Reverse(s.Functions)
		for _, f := range s.Functions {
			slices.Reverse(f.Running)
		}
		if got := allocate(t, s); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
	})
}

// BenchmarkRound1000 has 1,000 functions of 20 tenants on 100 workers in 5 zones.
// Each prefers one zone and may use all, but when scattered it lacks some workers, so that no two workers are alike.
func BenchmarkRound1000(b *testing.B) {
	for name, cores := range map[string]int64{"roomy": 128, "overloaded": 32, "scattered": 32} {
		random := rand.New(rand.NewPCG(1, 1))
		s, zones := Snapshot{Reclaim: Deflate}, make([][]string, 5)
		for i := range 100 {
			s.Workers = append(s.Workers, Worker{fmt.Sprint("worker-", i), Room{cores * 1000, 256 << 30}})
			zones[i%5] = append(zones[i%5], s.Workers[i].Label)
		}
		for i := range 1000 {
			home := random.IntN(5)
			s.Functions = append(s.Functions, Function{
				Name:      fmt.Sprint("function-", i),
				Tenant:    fmt.Sprint(i % 20),
				Size:      Room{250 * (1 + random.Int64N(6)), 256 << 20},
				Deflation: DefaultDeflation,
				Target:    &Target{Wait: 100 * ms, Percentile: 95},
				Load:      load(100*random.Float64(), 100*ms),
				Tiers:     [][]string{zones[home], slices.Concat(slices.Concat(zones[:home], zones[home+1:])...)},
			})
			tiers := s.Functions[i].Tiers
			if name == "scattered" {
				tiers[1] = slices.DeleteFunc(tiers[1], func(string) bool { return random.IntN(2) == 0 })
			}
		}
		for state, s := range map[string]Snapshot{"cold": s, "running": apply(s, allocate(b, s))} {
			b.Run(name+"/"+state, func(b *testing.B) {
				for b.Loop() {
					allocate(b, s)
				}
			})
		}
	}
}
