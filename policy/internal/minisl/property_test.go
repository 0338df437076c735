package minisl

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"tappet/internal/source"
)

var programs = flag.Int("programs", 400, "how many random programs each property test runs")

// outcome is how far the solver got with a program.
type outcome int

const (
	solved outcome = iota
	warned
	refused
)

// compare checks one random program against the interpreter: the bound is never below the cost, even with an
// argument hidden, and equals it if the solver gave no warning and no guard calls a service.
func compare(t *testing.T, seed uint64, f features) outcome {
	t.Helper()
	a := author{rand.New(rand.NewPCG(seed, 0)), f}
	program := a.program()
	cost, found := Parse(source.File{Name: "random.msl", Text: program.text}, Names{Services: testServices})
	if cost == nil {
		if !strings.Contains(found.String(), "too hard to solve") {
			t.Fatalf("seed %d: %v\n%s", seed, found, program.text)
		}
		return refused
	}
	for range 12 {
		w := a.world()
		want := float64(program.run(w))
		if w[turnsTaken] > maxTurns {
			continue
		}
		got, known := cost.Eval(w.without(""), w.without(""))
		if !known || got < want || got > want && len(found) == 0 && !f.serviceGuards {
			t.Fatalf("seed %d: with %v the bound is %v (known: %v), and a run costs %v\n%s\n%v",
				seed, w, got, known, want, program.text, cost)
		}
		hidden := a.pick(testParams...)
		if got, known := cost.Eval(w.without(hidden), w.without("")); known && got < want {
			t.Fatalf("seed %d: with %v but for %s the bound is %v, and a run costs %v\n%s\n%v",
				seed, w, hidden, got, want, program.text, cost)
		}
	}
	if len(found) > 0 {
		return warned
	}
	return solved
}

func TestBoundAgainstInterpreter(t *testing.T) {
	for _, test := range []struct {
		name string
		features
		// leastSolved is the percentage that must be solved with no warning, so that giving up cannot pass.
		leastSolved int
	}{
		{"guards on parameters", features{}, 100},
		{"guards on counters", features{counterGuards: true}, 99},
		{"guards that call", features{counterGuards: true, serviceGuards: true}, 99},
		{"products of counters", features{products: true}, 95},
		{"everything", features{true, true, true}, 90},
	} {
		t.Run(test.name, func(t *testing.T) {
			var counts [3]int
			for seed := range uint64(*programs) {
				counts[compare(t, seed, test.features)]++
			}
			t.Logf("%d solved, %d with a warning, %d refused", counts[solved], counts[warned], counts[refused])
			if 100*counts[solved] < test.leastSolved**programs {
				t.Errorf("fewer than %d%% were solved with no warning", test.leastSolved)
			}
		})
	}
}
