package minisl

import (
	"slices"

	"tappet/internal/source"
	"tappet/policy/internal/minisl/lattice"
	"tappet/policy/internal/minisl/syntax"
)

type solver struct {
	*Cost
	report *source.Report
	// at is what is being solved, for the error if a limit is passed.
	at source.Pos
}

// place is a block of the function, with the turns of the enclosing loops in which it is reached.
type place struct {
	region lattice.Region
	outer  *place
	// pos is the loop or guard that leads here.
	pos source.Pos
	// loose is set under a guard that is being bounded without its arguments. Inner guards then do without theirs,
	// or each would double the work.
	loose bool

	// These are filled in when first needed.
	turns *turns
	exact bool
}

func once() *place { return &place{region: lattice.Region{Cases: []lattice.Conditions{nil}}} }

func (s *solver) solve() {
	if s.fn.Formula != nil {
		s.root = s.amount(s.fn.Formula)
	} else {
		s.root = s.block(s.fn.Body, once())
	}
}

// block returns the cost of a block over all the turns in which it is reached.
func (s *solver) block(body []*syntax.Stmt, at *place) node {
	steady, varying := s.split(body, at)
	return total(s.repeat(steady, at), varying)
}

// split returns the cost of one run of the statements that cost the same in every turn, and of all runs of the others.
func (s *solver) split(body []*syntax.Stmt, at *place) (steady, varying node) {
	var same, others []node
	for _, stmt := range body {
		if stmt.Counters == 0 {
			same = append(same, s.statement(stmt, once()))
		} else {
			others = append(others, s.statement(stmt, at))
		}
	}
	return total(same...), total(others...)
}

func (s *solver) statement(stmt *syntax.Stmt, at *place) node {
	s.at = stmt.Pos
	s.space.Spend(1)
	switch {
	case stmt.Kind == syntax.Call:
		return s.service(stmt.Service)
	case stmt.Kind == syntax.IfCall:
		return total(s.repeat(s.service(stmt.Service), at), s.eitherBranch(stmt, at))
	case !stmt.Calls:
		return sum{}
	case stmt.Kind == syntax.For:
		loops := append(slices.Clip(at.region.Loops), lattice.Loop{Depth: stmt.Depth, Bound: s.poly(stmt.Expr)})
		return s.block(stmt.Body, at.enter(stmt, loops, at.region.Cases))
	case stmt.Expr.Counters == 0:
		text := stmt.Expr.String()
		s.space.SpendOnText(text)
		return choice{s.guard(stmt.Expr), text, s.block(stmt.Body, at), s.block(stmt.Else, at)}
	}
	return s.branchOnCounter(stmt, at)
}

func (s *solver) service(index int) node {
	s.space.Grow(1)
	return latency{index, s.fn.Services[index]}
}

func (p *place) enter(stmt *syntax.Stmt, loops []lattice.Loop, cases []lattice.Conditions) *place {
	return &place{region: lattice.Region{Loops: loops, Cases: cases}, outer: p, pos: stmt.Pos, loose: p.loose}
}

// eitherBranch bounds a conditional that may go either way in each turn. The worse branch may then differ from turn
// to turn, so statements whose cost varies are counted from both.
func (s *solver) eitherBranch(stmt *syntax.Stmt, at *place) node {
	steadyYes, varyingYes := s.split(stmt.Body, at)
	steadyNo, varyingNo := s.split(stmt.Else, at)
	return total(s.repeat(worse(steadyYes, steadyNo), at), varyingYes, varyingNo)
}

func (s *solver) branchOnCounter(stmt *syntax.Stmt, at *place) node {
	params := stmt.Expr.Params
	if at.loose && params != 0 {
		return s.eitherBranch(stmt, at)
	}
	taken := at.enter(stmt, at.region.Loops, s.narrow(at.region.Cases, stmt.Expr, yes))
	skipped := at.enter(stmt, at.region.Loops, s.narrow(at.region.Cases, stmt.Expr, no))
	if !s.count(taken).exact || len(stmt.Else) > 0 && !s.count(skipped).exact {
		if s.count(at).exact {
			s.report.Warnf(stmt.Pos, "",
				"the turns in which this guard holds have no closed form here, so each turn takes the worse branch")
		}
		return s.eitherBranch(stmt, at)
	}
	exact := total(s.block(stmt.Body, taken), s.block(stmt.Else, skipped))
	if params == 0 {
		return exact
	}
	// Narrowing skips the parts of a guard that cannot matter, so it may not have met every parameter.
	s.needWhole(params)
	loose := *at
	loose.loose = true
	return fallback{params, exact, s.eitherBranch(stmt, &loose)}
}

// repeat multiplies a cost by the number of times that a place is reached.
func (s *solver) repeat(each node, at *place) node {
	if at.outer == nil || isFree(each) {
		return each
	}
	if !s.count(at).exact {
		s.report.Warnf(at.firstInexact().pos, "a bound that only adds and subtracts counters is solved exactly",
			"the turns of this loop have no closed form here, so the cost may be overstated")
	}
	if at.turns.count.IsZero() {
		return sum{}
	}
	for t := at.turns; t != nil; t = t.outer {
		s.space.Use(t.count)
	}
	return product{at.turns, each}
}

func (p *place) firstInexact() *place {
	for p.outer.outer != nil && !p.outer.exact {
		p = p.outer
	}
	return p
}

// count works out the turns of a place inside a loop. If it cannot, it counts more: without the guards, and then a box.
func (s *solver) count(at *place) *place {
	if at.turns != nil {
		return at
	}
	at.turns = &turns{}
	if at.outer.outer != nil {
		at.turns.outer = s.count(at.outer).turns
	}
	s.at = at.pos
	count := s.space.Count(at.region)
	at.exact = count != nil
	if !at.exact {
		count = s.space.Count(lattice.Region{Loops: at.region.Loops, Cases: once().region.Cases})
	}
	if count == nil {
		count = s.space.Box(at.region.Loops)
	}
	at.turns.count = count
	return at
}

// needWhole has every evaluation read these parameters, as whole numbers.
func (s *solver) needWhole(params uint64) { s.used, s.whole = s.used|params, s.whole|params }

// poly converts an expression that holds only numbers, parameters and counters.
func (s *solver) poly(e *syntax.Expr) (p lattice.Poly) {
	switch e.Op {
	case syntax.Number:
		p = lattice.Constant(e.Value)
	case syntax.Counter:
		p = s.space.Counter(e.Index)
	case syntax.Param:
		s.needWhole(e.Params)
		p = s.space.Param(e.Index)
	case syntax.Negate:
		p = s.poly(e.X).Neg()
	case "+":
		p = s.poly(e.X).Add(s.poly(e.Y))
	case "-":
		p = s.poly(e.X).Sub(s.poly(e.Y))
	default:
		p = s.space.Mul(s.poly(e.X), s.poly(e.Y))
	}
	s.space.Spend(len(p))
	return p
}
