package policy_test

import (
	"math"
	"slices"
	"sync"
	"testing"

	"tappet/policy"
)

// The three functions of "Serverless Scheduling Policies based on Cost Analysis".
const (
	costOfBranch = `// tag: premium
(isPremium, x) => { if (isPremium) { call P(x) } else { call B(x) } }`
	costOfGuardCall = `(user, x) => { if (call K(user)) { call P(x) } else { call B(x) } }`
	costOfMapReduce = `(jobs, m, r) => {
  for (i in range(0, m)) {
    call M(jobs, i)
    for (j in range(0, r)) { call R(jobs, i, j) }
  }
}`
)

type costValues map[string]float64

func (v costValues) get(name string) (float64, bool) {
	value, ok := v[name]
	return value, ok
}

func mustParseCost(t testing.TB, text string) *policy.Cost {
	t.Helper()
	cost, found := policy.ParseCost(policy.File{Name: "f.msl", Text: text}, policy.CostNames{Open: true})
	if len(found) > 0 {
		t.Fatal(found)
	}
	return cost
}

func TestCostOfThePapersFunctions(t *testing.T) {
	latencies := costValues{"P": 70, "B": 20, "K": 3, "M": 11, "R": 5}
	for _, test := range []struct {
		name, text, form string
		args             costValues
		want             float64
	}{
		{"premium", costOfBranch, "(isPremium ? P : B)", costValues{"isPremium": 1}, 70},
		{"basic", costOfBranch, "(isPremium ? P : B)", costValues{"isPremium": 0}, 20},
		{"either", costOfBranch, "(isPremium ? P : B)", nil, 70},
		{"guard calls", costOfGuardCall, "K + max(P, B)", costValues{"user": 0}, 3 + 70},
		{"map-reduce", costOfMapReduce, "m*(M + r*R)", costValues{"m": 3, "r": 4}, 3*11 + 3*4*5},
		{"no reduce", costOfMapReduce, "m*(M + r*R)", costValues{"m": 3, "r": -4}, 3 * 11},
		{"no map", costOfMapReduce, "m*(M + r*R)", costValues{"m": -3, "r": -4}, 0},
		{"a billion maps", costOfMapReduce, "m*(M + r*R)", costValues{"m": 1e9, "r": 4}, 1e9*11 + 4e9*5},
	} {
		cost := mustParseCost(t, test.text)
		if got, known := cost.Eval(test.args.get, latencies.get); !known || got != test.want || cost.String() != test.form {
			t.Errorf("%s: %v = %v (known: %v), want %s = %v", test.name, cost, got, known, test.form, test.want)
		}
	}
}

func TestCostByWorker(t *testing.T) {
	cost := mustParseCost(t, "A + 2*B")
	var got []float64
	for _, worker := range []costValues{{"A": 50, "B": 30}, {"A": 80, "B": 10}, {"A": 40, "B": 40}} {
		ms, _ := cost.Eval(costValues{}.get, worker.get)
		got = append(got, ms)
	}
	if want := []float64{110, 100, 120}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCostListsItsNames(t *testing.T) {
	cost := mustParseCost(t, costOfMapReduce)
	if got := cost.Params(); !slices.Equal(got, []string{"jobs", "m", "r"}) {
		t.Errorf("the parameters are %v", got)
	}
	if got := cost.Services(); !slices.Equal(got, []string{"M", "R"}) {
		t.Errorf("the services are %v", got)
	}
	if got := cost.FirstUse("R").String(); got != "f.msl:4:35" {
		t.Errorf("R is first used at %s", got)
	}
	plain := mustParseCost(t, "db + 2*cache + db")
	if db, other := plain.FirstUse("db"), plain.FirstUse("other"); db.Column != 1 || other.Line != 0 {
		t.Errorf("db is first used at %v, and a service that is not there at %v", db, other)
	}
	if got := mustParseCost(t, costOfBranch).Tag(); got != "premium" {
		t.Errorf("the tag is %q", got)
	}
}

func TestCostFromManyGoroutines(t *testing.T) {
	cost := mustParseCost(t, `(m) => { for (i in range(0, m)) { for (j in range(0, i)) { call A() } } }`)
	var group sync.WaitGroup
	for caller := range 16 {
		group.Go(func() {
			for n := range 500 {
				m := float64(1000*caller + n)
				if got, _ := cost.Eval(costValues{"m": m}.get, costValues{"A": 2}.get); got != m*(m-1) {
					t.Errorf("m = %v gives %v", m, got)
					return
				}
			}
		})
	}
	group.Wait()
}

// BenchmarkCostEval has m=3 as the baseline for each function.
func BenchmarkCostEval(b *testing.B) {
	const tetrahedron = `(m) => { for (i in range(0, m)) { for (j in range(0, i)) { for (k in range(0, j)) { call M() } } } }`
	for _, fn := range [][2]string{{"map-reduce", costOfMapReduce}, {"tetrahedron", tetrahedron}} {
		cost := mustParseCost(b, fn[1])
		for _, size := range []struct {
			name string
			m    float64
		}{{"m=3", 3}, {"m=1e9", 1e9}, {"m=largest", math.MaxFloat64}} {
			values := costValues{"m": size.m, "r": 4, "M": 11, "R": 5}
			b.Run(fn[0]+"/"+size.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					cost.Eval(values.get, values.get)
				}
			})
		}
	}
}
