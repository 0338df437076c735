package minisl

import (
	"math"
	"testing"
)

// FuzzParse holds any text to a positioned error, or to a cost that prints and evaluates to a time.
func FuzzParse(f *testing.F) {
	f.Add("db + 2*max(cache, 0.5)*(m - 1)", 3.0, 1.5)
	f.Add("// tag: t\n"+function("if (call A(m)) { call B() } else if (!(m < r) || r) { call A(); }"), -1.0, 0.0)
	f.Add(function(loop("i", "m", loop("j", "2*i - r", "if (i*m != j) { call A(i, j) }"))), 1e300, 7.0)
	f.Fuzz(func(t *testing.T, text string, arg, latency float64) {
		cost, found := parseOpen(text)
		if (cost == nil) != found.HasErrors() {
			t.Fatalf("the cost is %v, with %v", cost, found)
		}
		for _, d := range found {
			if d.Line < 1 || d.Column < 1 {
				t.Fatalf("no position: %v", d)
			}
		}
		if cost == nil {
			return
		}
		if cost.String() == "" || len(cost.Equations()) == 0 {
			t.Fatal("the cost prints as nothing")
		}
		always := func(value float64) func(string) (float64, bool) {
			return func(string) (float64, bool) { return value, true }
		}
		ms, known := cost.Eval(always(arg), always(latency))
		if math.IsNaN(ms) || ms < 0 || math.IsInf(ms, 1) && !math.IsInf(latency, 1) {
			t.Fatalf("the cost is %v", ms)
		}
		if !known && arg == math.Floor(arg) && !math.IsInf(arg, 0) && latency >= 0 {
			t.Fatal("the cost is unknown, though every value is given")
		}
	})
}

// FuzzBound is the property test, on seeds of the fuzzer's choosing.
func FuzzBound(f *testing.F) {
	f.Add(uint64(1), true, false, true)
	f.Fuzz(func(t *testing.T, seed uint64, counterGuards, serviceGuards, products bool) {
		compare(t, seed, features{counterGuards, serviceGuards, products})
	})
}
