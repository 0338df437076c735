package minisl

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// world holds the arguments, counters and latencies of one run, by name.
type world map[string]int64

// A run gives up past maxTurns, which its world counts under turnsTaken.
const (
	turnsTaken = "turns taken"
	maxTurns   = 20_000
)

// piece is part of a random program, as text and as what running it gives. It shares no code with the parser or solver.
type piece struct {
	text string
	run  func(world) int64
}

var (
	testParams   = []string{"m", "r", "u"}
	testServices = []string{"A", "B", "C"}
)

// features says what a random program may hold, beyond calls, loops and guards on parameters.
type features struct {
	counterGuards, serviceGuards bool
	// products lets counters be multiplied by one another and by parameters.
	products bool
}

type author struct {
	*rand.Rand
	features
}

func (a author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a author) program() piece {
	body := a.block(nil, 4)
	return piece{"(" + strings.Join(testParams, ", ") + ") => " + body.text, body.run}
}

func (a author) block(counters []string, depth int) piece {
	var stmts []piece
	text := "{\n"
	for range 1 + a.IntN(2) {
		stmt := a.statement(counters, depth)
		stmts, text = append(stmts, stmt), text+stmt.text+a.pick("\n", ";\n", " ")
	}
	return piece{text + "}", func(w world) (cost int64) {
		for _, stmt := range stmts {
			cost += stmt.run(w)
		}
		return cost
	}}
}

func (a author) statement(counters []string, depth int) piece {
	switch kind := a.IntN(10); {
	case depth == 0 || kind < 3:
		return a.call()
	case kind < 7 && len(counters) < 3:
		return a.loop(counters, depth-1)
	}
	return a.conditional(counters, depth-1)
}

func (a author) call() piece {
	service := a.pick(testServices...)
	return piece{"call " + service + "(" + a.pick("", "m", "r, 1") + ")", func(w world) int64 { return w[service] }}
}

func (a author) loop(counters []string, depth int) piece {
	counter, bound := "ijk"[len(counters):][:1], a.number(counters, 2)
	body := a.block(append(slices.Clip(counters), counter), depth)
	return piece{fmt.Sprintf("for (%s in range(0, %s)) %s", counter, bound.text, body.text), func(w world) (cost int64) {
		for turn := range bound.run(w) {
			w[turnsTaken]++
			if w[turnsTaken] > maxTurns {
				break
			}
			w[counter] = turn
			cost += body.run(w)
		}
		return cost
	}}
}

func (a author) conditional(counters []string, depth int) piece {
	then, otherwise := a.block(counters, depth), piece{"", func(world) int64 { return 0 }}
	if a.IntN(2) == 0 {
		otherwise = a.block(counters, depth)
		otherwise.text = " else " + otherwise.text
	}
	if a.serviceGuards && a.IntN(2) == 0 {
		// The service gives the worst answer in every turn.
		guard := a.call()
		return piece{"if (" + guard.text + ") " + then.text + otherwise.text,
			func(w world) int64 { return guard.run(w) + max(then.run(w), otherwise.run(w)) }}
	}
	if !a.counterGuards {
		counters = nil
	}
	guard := a.condition(counters, 2)
	return piece{"if (" + guard.text + ") " + then.text + otherwise.text, func(w world) int64 {
		if guard.run(w) != 0 {
			return then.run(w)
		}
		return otherwise.run(w)
	}}
}

func (a author) condition(counters []string, depth int) piece {
	switch kind := a.IntN(10); {
	case kind == 0:
		return a.number(counters, 1)
	case depth == 0 || kind < 7:
		return join(a.number(counters, 1), a.pick("<", "<=", ">", ">=", "==", "!="), a.number(counters, 1))
	case kind == 7:
		x := a.condition(counters, depth-1)
		return piece{"!" + x.text, func(w world) int64 { return bit(x.run(w) == 0) }}
	}
	return join(a.condition(counters, depth-1), a.pick("&&", "||"), a.condition(counters, depth-1))
}

func (a author) number(counters []string, depth int) piece {
	switch kind := a.IntN(12); {
	case kind < 2:
		return a.constant(6)
	case depth == 0 || kind < 7:
		name := a.pick(slices.Concat(testParams, counters, counters)...)
		return piece{name, func(w world) int64 { return w[name] }}
	case kind < 10:
		return join(a.number(counters, depth-1), a.pick("+", "-"), a.number(counters, depth-1))
	case a.products:
		return join(a.number(counters, 0), "*", a.number(counters, depth-1))
	case kind == 10:
		return join(a.constant(4), "*", a.number(counters, 0))
	}
	return join(a.number(nil, 0), "*", a.number(nil, 0))
}

func (a author) constant(below int64) piece {
	n := a.Int64N(below)
	return piece{fmt.Sprint(n), func(world) int64 { return n }}
}

var operators = map[string]func(x, y int64) int64{
	"+":  func(x, y int64) int64 { return x + y },
	"-":  func(x, y int64) int64 { return x - y },
	"*":  func(x, y int64) int64 { return x * y },
	"<":  func(x, y int64) int64 { return bit(x < y) },
	"<=": func(x, y int64) int64 { return bit(x <= y) },
	">":  func(x, y int64) int64 { return bit(x > y) },
	">=": func(x, y int64) int64 { return bit(x >= y) },
	"==": func(x, y int64) int64 { return bit(x == y) },
	"!=": func(x, y int64) int64 { return bit(x != y) },
	"&&": func(x, y int64) int64 { return bit(x != 0 && y != 0) },
	"||": func(x, y int64) int64 { return bit(x != 0 || y != 0) },
}

func join(x piece, op string, y piece) piece {
	apply := operators[op]
	return piece{"(" + x.text + " " + op + " " + y.text + ")", func(w world) int64 { return apply(x.run(w), y.run(w)) }}
}

func bit(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (a author) world() world {
	w := world{}
	for _, param := range testParams {
		w[param] = a.Int64N(9) - 2
	}
	for _, service := range testServices {
		w[service] = a.Int64N(100)
	}
	return w
}

// without looks names up for Eval, and hides one of them.
func (w world) without(hidden string) func(string) (float64, bool) {
	return func(name string) (float64, bool) { return float64(w[name]), name != hidden }
}
