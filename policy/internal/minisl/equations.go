package minisl

import (
	"fmt"
	"slices"
	"strings"

	"tappet/internal/util/sorting"
	"tappet/policy/internal/minisl/syntax"
)

// maxAlternatives is the most equations that one guard is spread over. Past it, the guard is shown as written.
const maxAlternatives = 16

// Equations returns the function's cost program: main first, then the equations of each if and for, named by line.
func (c *Cost) Equations() []string {
	w := &equationWriter{fn: c.fn, taken: map[string]bool{}, lines: []string{""}}
	cost := c.String
	if c.fn.Formula == nil {
		cost = w.block(c.fn.Body).String
	}
	w.lines[0] = apply("main", slices.Concat(c.fn.Params, c.fn.Services)) + " = " + cost()
	return w.lines
}

type equationWriter struct {
	fn    *syntax.Function
	taken map[string]bool
	lines []string
}

// rightSide is a direct cost plus invocations of other equations, with the variables in them.
type rightSide struct{ direct, invoked, variables []string }

func (r rightSide) String() string { return joinTerms(slices.Concat(r.direct, r.invoked)) }

func joinTerms(terms []string) string {
	if len(terms) == 0 {
		return "0"
	}
	return strings.Join(terms, " + ")
}

func apply(name string, args []string) string { return name + "(" + strings.Join(args, ", ") + ")" }

func (w *equationWriter) block(body []*syntax.Stmt) (all rightSide) {
	for _, stmt := range body {
		r := w.statement(stmt)
		all = rightSide{
			append(all.direct, r.direct...), append(all.invoked, r.invoked...), append(all.variables, r.variables...),
		}
	}
	all.variables = sorting.Distinct(all.variables)
	return all
}

func (w *equationWriter) statement(stmt *syntax.Stmt) rightSide {
	switch stmt.Kind {
	case syntax.If:
		return w.conditional(stmt)
	case syntax.For:
		return w.loop(stmt)
	}
	service := w.fn.Services[stmt.Service]
	then, otherwise := w.block(stmt.Body), w.block(stmt.Else)
	r := rightSide{
		[]string{service}, slices.Concat(then.invoked, otherwise.invoked), slices.Concat([]string{service},
			then.variables, otherwise.variables),
	}
	if len(then.direct)+len(otherwise.direct) > 0 {
		r.direct = append(r.direct, apply("max", []string{joinTerms(then.direct), joinTerms(otherwise.direct)}))
	}
	return r
}

// open names a statement's equations, and keeps their place ahead of those of the statements inside it.
func (w *equationWriter) open(kind string, stmt *syntax.Stmt) (name string, fill func(lines []string)) {
	name = fmt.Sprintf("%s_%d", kind, stmt.Pos.Line)
	if w.taken[name] {
		name = fmt.Sprintf("%s_%d", name, stmt.Pos.Column)
	}
	w.taken[name] = true
	place := len(w.lines)
	return name, func(lines []string) { w.lines = slices.Insert(w.lines, place, lines...) }
}

func (w *equationWriter) conditional(stmt *syntax.Stmt) rightSide {
	name, fill := w.open("if", stmt)
	then, otherwise := w.block(stmt.Body), w.block(stmt.Else)
	variables := sorting.Distinct(slices.Concat(namesIn(stmt.Expr), then.variables, otherwise.variables))
	head := apply(name, variables)
	var lines []string
	for _, guard := range spread(stmt.Expr, true) {
		lines = append(lines, fmt.Sprintf("%s = %v  [%s]", head, then, guard))
	}
	for _, guard := range spread(stmt.Expr, false) {
		lines = append(lines, fmt.Sprintf("%s = %v  [%s]", head, otherwise, guard))
	}
	fill(lines)
	return rightSide{invoked: []string{head}, variables: variables}
}

func (w *equationWriter) loop(stmt *syntax.Stmt) rightSide {
	name, fill := w.open("for", stmt)
	body := w.block(stmt.Body)
	variables := sorting.Distinct(slices.Concat([]string{stmt.Counter}, namesIn(stmt.Expr), body.variables))[1:]
	from := func(start string) string { return apply(name, slices.Concat([]string{start}, variables)) }
	body.invoked = append(body.invoked, from(stmt.Counter+" + 1"))
	fill([]string{
		fmt.Sprintf("%s = %v  [%v >= %s + 1]", from(stmt.Counter), body, stmt.Expr, stmt.Counter),
		fmt.Sprintf("%s = 0  [%s >= %v]", from(stmt.Counter), stmt.Counter, stmt.Expr),
	})
	return rightSide{invoked: []string{from("0")}, variables: variables}
}

// spread writes a guard, or its negation, as alternatives that use only >=, = and "and".
func spread(e *syntax.Expr, holds bool) (guards []string) {
	switch e.Op {
	case syntax.Not:
		return spread(e.X, !holds)
	case "&&", "||":
		left, right := spread(e.X, holds), spread(e.Y, holds)
		if (e.Op == "||") == holds {
			guards = append(left, right...)
			break
		}
		for _, a := range left {
			for _, b := range right {
				guards = append(guards, a+", "+b)
			}
		}
	default:
		return spreadComparison(e, holds)
	}
	switch {
	case len(guards) <= maxAlternatives:
		return guards
	case holds:
		return []string{"(" + e.String() + ")"}
	}
	return []string{"!(" + e.String() + ")"}
}

var opposites = map[syntax.Op]syntax.Op{"<": ">=", ">=": "<", ">": "<=", "<=": ">", "==": "!=", "!=": "=="}

func spreadComparison(e *syntax.Expr, holds bool) []string {
	op := syntax.Op("!=")
	x := e.String()
	y := "0"
	if e.IsCondition() {
		op = e.Op
		x = e.X.String()
		y = e.Y.String()
	}
	if !holds {
		op = opposites[op]
	}
	exceeds := func(a, b string) string { return a + " >= " + strings.TrimPrefix(b+" + 1", "0 + ") }
	return map[syntax.Op][]string{
		">=": {x + " >= " + y}, "<=": {y + " >= " + x}, "==": {x + " = " + y},
		">": {exceeds(x, y)}, "<": {exceeds(y, x)}, "!=": {exceeds(x, y), exceeds(y, x)},
	}[op]
}

func namesIn(e *syntax.Expr) []string {
	switch {
	case e == nil:
		return nil
	case e.Op == syntax.Param || e.Op == syntax.Counter:
		return []string{e.Text}
	}
	return append(namesIn(e.X), namesIn(e.Y)...)
}
