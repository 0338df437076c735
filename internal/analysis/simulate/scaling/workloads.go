package scaling

import (
	"math"
	"time"
)

// WorkloadNames lists the built-in scenarios.
var WorkloadNames = []string{"steady", "steps", "ramps", "overload", "tenants"}

// Workload returns a built-in scenario. Their shapes follow the experiments of the LaSS paper.
func Workload(name string) (s Scenario, found bool) {
	s = Scenario{Workers: 3, CPU: 4000}
	micro := func(name string, rate func(int) float64) Function {
		return Function{Name: name, CPU: 400, Service: 100 * time.Millisecond, Rate: rate}
	}
	mobilenet := func(rate func(int) float64) Function {
		return Function{Name: "mobilenet", CPU: 2000, Service: 250 * time.Millisecond, CPUBound: true, Rate: rate}
	}
	switch name {
	case "steady":
		s.Minutes = 30
		s.Functions = []Function{
			micro("rate-10", staircase(30, 10)), micro("rate-30", staircase(30, 30)), micro("rate-50", staircase(30, 50)),
		}
	case "steps":
		s.Workers = 4
		s.Minutes = 44
		s.Functions = []Function{
			micro("micro", staircase(2, 5, 10, 15, 20, 25, 30, 25, 20, 15, 10, 5)),
			mobilenet(staircase(2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 5, 6, 7, 8, 7, 6, 5, 4, 3)),
		}
	case "ramps":
		s.Minutes = 20
		s.Functions = []Function{
			micro("micro", func(second int) float64 { return 100 - 95*math.Abs(float64(second)/600-1) }),
		}
	case "overload":
		s.Minutes = 25
		s.Functions = []Function{
			{Name: "binaryalert", CPU: 500, Service: 200 * time.Millisecond, Rate: staircase(5, 21, 21, 26, 47)},
			mobilenet(staircase(5, 0, 5, 5, 5, 0)),
		}
	case "tenants":
		s.Minutes = 20
		s.Tenants = tenantWeights()
		for _, f := range []struct {
			name, tenant string
			cpu          int64
			rate         func(int) float64
		}{
			{"a1", "a", 500, staircase(5, 80)}, {"a2", "a", 300, staircase(5, 40)},
			{"b1", "b", 1000, staircase(5, 0, 60, 60, 0)}, {"b2", "b", 800, staircase(5, 0, 40, 40, 0)},
		} {
			s.Functions = append(s.Functions, Function{
				Name: f.name, Tenant: f.tenant, CPU: f.cpu, Service: 100 * time.Millisecond, Rate: f.rate,
			})
		}
	}
	return s, s.Minutes > 0
}

func tenantWeights() map[string]float64 { return map[string]float64{"a": 1, "b": 2} }

// staircase holds each rate for so many minutes, and the last for good.
func staircase(minutes int, rates ...float64) func(int) float64 {
	return func(second int) float64 { return rates[min(second/(60*minutes), len(rates)-1)] }
}
