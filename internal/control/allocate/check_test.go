package allocate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"tappet/internal/spec"
	"tappet/policy"
)

// Every figure is drawn from ordinary and extreme values. Whatever CheckLoad lets through must be allocated.
func TestNoLoadThatPassesTheCheckFailsAnAllocation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	whole := func(most int64) int64 {
		if random.IntN(20) == 0 {
			return []int64{-1, math.MinInt64, math.MaxInt64}[random.IntN(3)]
		}
		return []int64{0, 1, 1000, most}[random.IntN(4)]
	}
	f := spec.DefaultFunction()
	f.Image = "image"
	f.CPU = 1
	f.SLO = &spec.SLO{Wait: time.Second, Percentile: 95}
	script, _ := policy.Parse()
	in := Input{
		Generation: "1", Script: script, Functions: map[string]spec.Function{"f": f},
		Topology: policy.Topology{Workers: []policy.Worker{{Label: "w"}}},
	}
	var allocator Allocator
	passed := 0
	for n := range 300 {
		load := &spec.Load{CPUs: float64(whole(maxCores)), Memory: whole(maxMemory), Uptime: time.Duration(n) * time.Second}
		load.Functions = map[string]spec.Usage{"f": {
			Arrivals: whole(maxCounter), Served: whole(maxCounter), Met: whole(maxCounter), Demand: int(whole(maxDemand)),
			Recent:    []spec.Run{{Took: time.Duration(whole(int64(24 * time.Hour))), Level: float64(whole(maxCores)) / 1000}},
			Instances: []spec.Instance{{CPU: float64(whole(maxCores))}},
		}}
		if CheckLoad(load) != nil {
			continue
		}
		passed++
		in.Loads = map[string]*spec.Load{"w": load}
		allocator.Observe(in, time.Second)
		if _, err := allocator.Allocate(in); err != nil {
			t.Fatalf("%+v: %v", load, err)
		}
	}
	if passed < 100 || passed > 250 {
		t.Errorf("%d of 300 passed, so the draw shows little", passed)
	}
}
