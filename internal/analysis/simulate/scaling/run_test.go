package scaling

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"tappet/internal/scheduling/scale"
)

func settings(reclaim scale.Reclaim) Settings {
	return Settings{
		Target: scale.Target{Wait: 100 * time.Millisecond, Percentile: 95}, Reclaim: reclaim,
		Deflation: scale.DefaultDeflation, Slack: 0.25, ColdStart: 500 * time.Millisecond, Seed: 1,
	}
}

func run(t *testing.T, name string, reclaim scale.Reclaim) Result {
	t.Helper()
	scenario, _ := Workload(name)
	result, err := Run(scenario, settings(reclaim))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// A worker that holds only four instances makes the simulated queue M/M/4, for which the answer is known.
func TestTheQueueAgreesWithTheModel(t *testing.T) {
	f := Function{Name: "f", CPU: 1000, Service: 100 * time.Millisecond, Rate: staircase(1, 30)}
	result, err := Run(Scenario{Workers: 1, CPU: 4000, Minutes: 90, Functions: []Function{f}}, settings(scale.Terminate))
	// Erlang's C for 4 servers and a load of 3 is 27/53.
	if want := 100 * (1 - 27.0/53*math.Exp(-1)); err != nil || math.Abs(result.Functions[0].Met-want) > 2 {
		t.Errorf("%.1f%% met the target, want %.1f%%; %v", result.Functions[0].Met, want, err)
	}
}

func TestTargetsAreMetWithLittleToSpare(t *testing.T) {
	for _, name := range []string{"steady", "steps", "ramps"} {
		scenario, _ := Workload(name)
		for i, f := range run(t, name, scale.Deflate).Functions {
			model := 0.0
			for _, sample := range f.Timeline {
				load := scale.Load{Rate: sample.Rate, Service: scale.ServiceTime{Mean: scenario.Functions[i].Service}}
				n, _, _ := scale.Size(load, settings(0).Target, scale.Exact)
				model += float64(n) / float64(len(f.Timeline))
			}
			if f.Met < 95 || f.Refused > 0 || f.Instances > model+1 {
				t.Errorf("%s, %s: %.1f%% met, %d refused, %.1f instances for the model's %.1f",
					name, f.Name, f.Met, f.Refused, f.Instances, model)
			}
		}
	}
}

func TestDeflationUsesWhatTerminationLeaves(t *testing.T) {
	terminated, deflated := run(t, "overload", scale.Terminate), run(t, "overload", scale.Deflate)
	if terminated.OverloadUtilisation > 97 || deflated.OverloadUtilisation < 99 {
		t.Errorf("in overload, utilisation is %.1f%% and %.1f%%",
			terminated.OverloadUtilisation, deflated.OverloadUtilisation)
	}
	if again := run(t, "overload", scale.Deflate); !reflect.DeepEqual(again, deflated) {
		t.Error("the same seed gave another result")
	}
}

func TestTenantsGetTheirWeights(t *testing.T) {
	cpu := map[string]float64{}
	for _, f := range run(t, "tenants", scale.Deflate).Functions {
		cpu[f.Tenant] += f.OverloadCPU
	}
	if math.Abs(cpu["a"]-100.0/3) > 5 || math.Abs(cpu["b"]-200.0/3) > 5 {
		t.Errorf("the tenants have %v percent", cpu)
	}
}

func TestLimits(t *testing.T) {
	for want, s := range map[string]Scenario{
		"at most 50000000 calls": {Workers: 1, CPU: 1, Minutes: 1, Functions: []Function{{CPU: 1, Rate: staircase(1, 1e6)}}},
		"too large": {
			Workers: 1000, CPU: 1000, Minutes: 1440, Functions: []Function{{CPU: 1, Service: time.Hour, Rate: staircase(1, 9)}},
		},
		"takes 2 cores": {Workers: 1, CPU: 1000, Minutes: 1, Functions: []Function{{CPU: 2000}}},
	} {
		if _, err := Run(s, settings(0)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
