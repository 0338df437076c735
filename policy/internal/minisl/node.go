package minisl

import (
	"math"
	"strconv"
	"strings"

	"tappet/policy/internal/minisl/lattice"
)

// node is part of a closed form. Its value is never negative, NaN if unknown, and +Inf if a service is unreachable.
type node interface {
	eval(*evaluation) float64
	String() string
}

type number float64

func (n number) eval(*evaluation) float64 { return float64(n) }
func (n number) String() string           { return strconv.FormatFloat(float64(n), 'f', -1, 64) }

type latency struct {
	service int
	name    string
}

func (n latency) eval(e *evaluation) float64 { return e.latencies[n.service] }
func (n latency) String() string             { return n.name }

// argument is a parameter of the short form, where it may be a fraction.
type argument struct {
	param int
	name  string
}

func (n argument) eval(e *evaluation) float64 { return max(e.args[n.param], 0) }
func (n argument) String() string             { return n.name }

// sum is empty for what costs nothing.
type sum []node

func (n sum) eval(e *evaluation) (total float64) {
	for _, term := range n {
		total = add(total, term.eval(e))
	}
	return total
}

func (n sum) String() string {
	if len(n) == 0 {
		return "0"
	}
	texts := make([]string, len(n))
	for i, term := range n {
		texts[i] = term.String()
	}
	return strings.Join(texts, " + ")
}

// product is 0 for what happens no times, whatever it would cost. Only each may hold a service.
type product struct{ times, each node }

func (n product) eval(e *evaluation) float64 {
	times := n.times.eval(e)
	if times == 0 {
		return 0
	}
	return multiply(times, n.each.eval(e))
}

func (n product) String() string {
	if terms, ok := n.each.(sum); ok && len(terms) > 1 {
		return n.times.String() + "*(" + terms.String() + ")"
	}
	return n.times.String() + "*" + n.each.String()
}

type maximum struct{ a, b node }

func (n maximum) eval(e *evaluation) float64 { return math.Max(n.a.eval(e), n.b.eval(e)) }
func (n maximum) String() string             { return "max(" + n.a.String() + ", " + n.b.String() + ")" }

// choice is a branch on the arguments alone.
type choice struct {
	guard   *guard
	text    string
	yes, no node
}

func (n choice) eval(e *evaluation) float64 {
	switch n.guard.eval(e.values) {
	case yes:
		return n.yes.eval(e)
	case no:
		return n.no.eval(e)
	}
	return maximum{n.yes, n.no}.eval(e)
}

func (n choice) String() string {
	return "(" + n.text + " ? " + n.yes.String() + " : " + n.no.String() + ")"
}

// fallback is exact when some parameters are known, and otherwise a bound that does without them.
type fallback struct {
	params       uint64
	exact, loose node
}

func (n fallback) eval(e *evaluation) float64 {
	if n.params&^e.known != 0 {
		return n.loose.eval(e)
	}
	return n.exact.eval(e)
}

func (n fallback) String() string {
	if terms, ok := n.exact.(sum); ok && len(terms) > 1 {
		return "(" + terms.String() + ")"
	}
	return n.exact.String()
}

// turns is how often a place in the function is reached. Outer is the same for the place around it, if that repeats.
type turns struct {
	count *lattice.Count
	outer *turns
}

func (n *turns) eval(e *evaluation) float64 {
	count := e.values.Count(n.count)
	if math.IsNaN(count) && n.outer != nil && n.outer.eval(e) == 0 {
		return 0
	}
	return count
}

func (n *turns) String() string { return n.count.String() }

func isFree(n node) bool {
	terms, ok := n.(sum)
	return ok && len(terms) == 0
}

// total adds nodes, and gathers the calls of each service.
func total(nodes ...node) node {
	var flat, terms sum
	for _, n := range nodes {
		if inner, ok := n.(sum); ok {
			flat = append(flat, inner...)
		} else {
			flat = append(flat, n)
		}
	}
	calls := map[latency]number{}
	places := map[latency]int{}
	for _, n := range flat {
		service, ok := n.(latency)
		if !ok {
			terms = append(terms, n)
			continue
		}
		calls[service]++
		if calls[service] == 1 {
			places[service] = len(terms)
			terms = append(terms, n)
		} else {
			terms[places[service]] = product{calls[service], service}
		}
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return terms
}

func worse(a, b node) node {
	if isFree(a) || isFree(b) {
		return total(a, b)
	}
	return maximum{a, b}
}
