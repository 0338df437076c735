package minisl

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tappet/internal/source"
)

type values map[string]float64

func (v values) get(name string) (float64, bool) {
	value, ok := v[name]
	return value, ok
}

var testNames = Names{Services: []string{"A", "B", "db", "cache", "user-db"}, Params: []string{"m", "r"}}

func parse(text string) (*Cost, source.Diagnostics) {
	return Parse(source.File{Name: "f", Text: text}, testNames)
}

func mustParse(t *testing.T, text string) *Cost {
	t.Helper()
	cost, found := parse(text)
	if len(found) > 0 {
		t.Fatalf("%s\n%v", text, found)
	}
	return cost
}

func function(body string) string { return "(m, r) => { " + body + " }" }

func loop(counter, bound, body string) string {
	return "for (" + counter + " in range(0, " + bound + ")) { " + body + " }"
}

func TestEval(t *testing.T) {
	unknown, inf := math.NaN(), math.Inf(1)
	var (
		plain    = function(loop("i", "m", "call A()"))
		nested   = function(loop("i", "m", loop("j", "r", "call A()")))
		triangle = function(loop("i", "m", loop("j", "i", "call A()")))
		branch   = function("if (m > 2) { call A() } else { call B() }")
		prefix   = function(loop("i", "10", "if (i < r) { call A() } else { call B() }"))
	)
	for _, test := range []struct {
		name, text string
		given      values
		want       float64
	}{
		{"nothing", "() => {}", nil, 0},
		{"triangle", triangle, values{"m": 5, "A": 1}, 10},
		{"large triangle", triangle, values{"m": 1e8, "A": 1}, 4999999950000000},
		{"large terms that cancel", function(loop("i", "m*m - (m - 1)*(m + 1)", "call A()")), values{"m": 1e200, "A": 7}, 7},
		{"a small difference", function(loop("i", "m", "if (i >= m - 3) { call A() }")), values{"m": 1e30, "A": 1}, 3},
		{"every third", function(loop("i", "m", loop("j", "m", "if (3*j == i) { call A() }"))), values{"m": 10, "A": 1}, 4},
		{"no overflow", nested, values{"m": 1e300, "r": 1e300, "A": 1e300}, math.MaxFloat64},
		{"guard on a counter", prefix, values{"r": 3, "A": 100, "B": 1}, 307},
		{"guard on a counter and an unknown", prefix, values{"A": 100, "B": 1}, 1000},
		{
			"guard cut short", function(loop("i", "4", "if (1 || m > i) { call A() } else { call B() }")), values{"m": 1, "A": 1, "B": 9}, 4,
		},
		{"else if", function("if (m == 1) { call A() } else if (m == 2) { call B() }"), values{"m": 2, "A": 1, "B": 9}, 9},
		{"half a guard is enough", function("if (m > 0 && r > 0) { call A() }"), values{"m": 0, "A": 1}, 0},
		{"precedence", function("if (m || r && 0) { call A() }"), values{"m": 1, "r": 1, "A": 1}, 1},
		{"true", function("if (m == true) { call A() }"), values{"m": 1, "A": 1}, 1},

		{"unknown bound", plain, values{"A": 1}, unknown},
		{"infinite bound", plain, values{"m": inf, "A": 1}, unknown},
		{"unknown bound of free calls", plain, values{"A": 0}, 0},
		{"unknown bound never reached", nested, values{"m": 0, "A": 1}, 0},
		{"fraction", plain, values{"m": 2.5, "A": 1}, 3},
		{"fraction that is worse rounded down", branch, values{"m": 2.5, "A": 1, "B": 9}, 9},

		{"unknown latency", branch, values{"m": 3, "B": 1}, unknown},
		{"unknown latency not called", branch, values{"m": 2, "B": 1}, 1},
		{"negative latency", "db", values{"db": -1}, unknown},
		{"unreachable", branch, values{"m": 3, "A": inf, "B": 1}, inf},
		{"unreachable not called", branch, values{"m": 2, "A": inf, "B": 1}, 1},
		{"unreachable perhaps called", branch, values{"A": inf}, inf},
		{"unreachable in no turn", plain, values{"m": 0, "A": inf}, 0},
		{"unreachable beside unknown", "db + cache", values{"db": inf}, inf},

		{"plain", "db + 2*cache + 0.5", values{"db": 10, "cache": 1}, 12.5},
		{"plain max", "max(db, cache, 3)", values{"db": 1, "cache": 2}, 3},
		{"plain fraction", "db*m", values{"db": 10, "m": 0.25}, 2.5},
		{"plain negative", "m*db + cache", values{"db": 10, "cache": 1, "m": -5}, 1},
		{"plain difference", "(m-1)*user-db", values{"user-db": 10, "m": 3}, 20},
		{"plain difference below zero", "(m - 1)*db", values{"db": 10, "m": 0}, 0},
		{"plain sum that dips below zero", "(1 - m + r)*db", values{"db": 10, "m": 3, "r": 4}, 20},
		{"plain sum that starts negative", "(-m + 10)*db", values{"db": 10, "m": 3}, 70},
	} {
		got, known := mustParse(t, test.text).Eval(test.given.get, test.given.get)
		if known == math.IsNaN(test.want) || known && got != test.want {
			t.Errorf("%s: got %v (known: %v), want %v", test.name, got, known, test.want)
		}
	}
}

func TestRoundingIsUpwardAndSlight(t *testing.T) {
	cost := mustParse(t, function("call B() "+loop("i", "m", loop("j", "i", "call A()"))))
	random := rand.New(rand.NewPCG(1, 0))
	exactly := func(f float64) *big.Rat { return new(big.Rat).SetFloat64(f) }
	for range 2000 {
		given := values{"m": float64(random.Int64N(1 << 50)), "A": random.Float64(), "B": 1e20 * random.Float64()}
		want := new(big.Rat).Mul(exactly(given["m"]/2), exactly(given["m"]-1))
		want.Add(want.Mul(want, exactly(given["A"])), exactly(given["B"]))
		if got, _ := cost.Eval(given.get, given.get); exactly(got).Cmp(want) < 0 || exactly(got*(1-1e-14)).Cmp(want) > 0 {
			t.Fatalf("with %v: got %v, want %s", given, got, want.FloatString(3))
		}
	}
}

func TestOverstatementIsWarnedOf(t *testing.T) {
	for _, test := range []struct {
		body, warning string
		run, bound    float64
	}{
		{loop("i", "m", loop("j", "i*i - 4", "call A()")), "f:1:38: warning: the turns of this loop", 17, 60},
		{loop("i", "m", "if (i*i < 4) { call A() }"), "f:1:38: warning: the turns in which this guard holds", 2, 5},
	} {
		cost, found := parse(function(test.body))
		if cost == nil || len(found) != 1 || !strings.HasPrefix(found.String(), test.warning) {
			t.Fatalf("%s: got %v", test.body, found)
		}
		if got, _ := cost.Eval(values{"m": 5}.get, values{"A": 1}.get); got < test.run || got > test.bound {
			t.Errorf("%s: got %v, want from %v to %v", test.body, got, test.run, test.bound)
		}
	}
}

func TestClosedForms(t *testing.T) {
	for _, test := range [][2]string{
		{"", "0"},
		{"call A() call B() call A()", "2*A + B"},
		{loop("i", "m - 1", "call A() call B()"), "(m - 1)*(A + B)"},
		{loop("i", "m", loop("j", "i", "call A()")), "[m >= 1]*(m^2 - m)/2*A"},
		{loop("i", "m", "if (i == 0) { call A() } call B()"), "m*B + [m >= 1]*A"},
		{loop("i", "m", "if (i < 0) { call A() } call B()"), "m*B"},
		{
			loop("i", "m", "if (call db()) { call A() } else { "+loop("j", "i", "call B()")+" }"), "m*db + m*A + [m >= 1]*(m^2 - m)/2*B",
		},
	} {
		if got := mustParse(t, function(test[0])).String(); got != test[1] {
			t.Errorf("%s: got %s, want %s", test[0], got, test[1])
		}
	}
}

// BenchmarkLargestEval evaluates a closed form near the limits of size and degree. Its baseline is m=3.
func BenchmarkLargestEval(b *testing.B) {
	cost, found := parse(function(strings.Repeat(loop("i", "m"+strings.Repeat("*m", 31), "call A()"), 140)))
	if cost == nil {
		b.Fatal(found)
	}
	for _, m := range []float64{3, 1e9, math.MaxFloat64} {
		given := values{"m": m, "A": 1}
		b.Run(fmt.Sprintf("m=%.0e", m), func(b *testing.B) {
			for b.Loop() {
				cost.Eval(given.get, given.get)
			}
		})
	}
}

func TestEquations(t *testing.T) {
	for text, want := range map[string][]string{
		"db + 2*cache": {"main(db, cache) = db + 2*cache"},
		function("if (call db()) { call A() } else { call B() " + loop("i", "m", "call B()") + " }"): {
			"main(m, r, db, A, B) = db + max(A, B) + for_1(0, m, B)",
			"for_1(i, m, B) = B + for_1(i + 1, m, B)  [m >= i + 1]",
			"for_1(i, m, B) = 0  [i >= m]",
		},
		function("if (m == 1 && r < 2) { call A() }"): {
			"main(m, r, A) = if_1(m, r, A)",
			"if_1(m, r, A) = A  [m = 1, 2 >= r + 1]",
			"if_1(m, r, A) = 0  [m >= 1 + 1]",
			"if_1(m, r, A) = 0  [1 >= m + 1]",
			"if_1(m, r, A) = 0  [r >= 2]",
		},
	} {
		if got := mustParse(t, text).Equations(); !slices.Equal(got, want) {
			t.Errorf("%s gives\n%s", text, strings.Join(got, "\n"))
		}
	}
}
