// Package syntax reads a cost, written as a miniSL program or as a plain expression, and resolves its names.
package syntax

import (
	"math/big"

	"tappet/internal/source"
)

// The limits on what is read.
const (
	MaxSize     = 64 << 10 // bytes
	MaxNesting  = 64       // blocks, parentheses and signs together
	MaxLoops    = 8        // loops inside one another
	MaxParams   = 64       // one for each bit of Expr.Params
	MaxServices = 64       // each is looked up on every call
	MaxDigits   = 30       // in one number
	// MaxOperators bounds one expression, and so the depth of its tree.
	MaxOperators = 500
)

// Names says what a cost may refer to. Open accepts any service.
type Names struct {
	Services, Params []string
	Open             bool
}

// Function is a cost as written. It has a Body or, in the short form, a Formula.
type Function struct {
	Tag              string
	Params, Services []string
	// FirstUses has, for each service, where it is first named.
	FirstUses []source.Pos
	Body      []*Stmt
	Formula   *Expr
}

// StmtKind tells statements apart.
type StmtKind int

// The statements. IfCall is a conditional whose guard calls a service.
const (
	Call StmtKind = iota
	If
	IfCall
	For
)

// Stmt is one statement.
type Stmt struct {
	Kind StmtKind
	Pos  source.Pos
	// Service indexes Function.Services, in a Call or an IfCall.
	Service int
	// Expr is the guard of an If, or the bound of a For.
	Expr *Expr
	// Counter and Depth belong to a For. Depth counts the loops around it.
	Counter    string
	Depth      int
	Body, Else []*Stmt
	// Counters has a bit, by depth, for each enclosing loop whose counter the statement's cost depends on.
	Counters uint
	// Calls is set if the statement, or one inside it, calls a service.
	Calls bool
}

// Op is an operator as written, or one of the constants below.
type Op string

// The expressions that no binary operator stands for.
const (
	Number  Op = "number"
	Param   Op = "parameter"
	Counter Op = "counter"
	Service Op = "service"
	Negate  Op = "negate"
	Not     Op = "!"
	Max     Op = "max"
	// invalid takes the place of something that has been reported.
	invalid Op = "invalid"
)

// Expr is an expression. Unary operators use X alone.
type Expr struct {
	Op   Op
	Pos  source.Pos
	X, Y *Expr
	// Text is a name or a number, as written.
	Text  string
	Value *big.Rat
	// Index is a parameter's or a service's place in the Function, or the depth of a counter's loop.
	Index int
	// Counters and Params have a bit, by Index, for each one in the expression.
	Counters uint
	Params   uint64
	// service is the first service in the expression, if any.
	service *Expr
}

// HasService reports whether a service's latency is part of the expression.
func (e *Expr) HasService() bool { return e.service != nil }

// Has reports whether an operator is part of the expression.
func (e *Expr) Has(op Op) bool { return e != nil && (e.Op == op || e.X.Has(op) || e.Y.Has(op)) }

// IsCondition reports whether the expression is true or false, rather than a number.
func (e *Expr) IsCondition() bool {
	level := precedence[e.Op]
	return e.Op == Not || level > 0 && level <= comparing
}

const (
	comparing = 3
	adding    = 4
	unary     = 6
)

var precedence = map[Op]int{
	"||": 1, "&&": 2,
	"==": comparing, "!=": comparing, "<": comparing, "<=": comparing, ">": comparing, ">=": comparing,
	"+": adding, "-": adding, "*": 5,
}

func (e *Expr) String() string { return e.within(0) }

// within prints the expression, in parentheses if it binds less tightly than level.
func (e *Expr) within(level int) string {
	switch own := precedence[e.Op]; {
	case e.Op == Not:
		return "!" + e.X.within(unary)
	case e.Op == Negate:
		return "-" + e.X.within(unary)
	case e.Op == Max:
		return "max(" + e.X.String() + ", " + e.Y.String() + ")"
	case own == 0:
		return e.Text
	case own < level:
		return "(" + e.String() + ")"
	case e.Op == "*":
		return e.X.within(own) + "*" + e.Y.within(own)
	default:
		return e.X.within(own) + " " + string(e.Op) + " " + e.Y.within(own+1)
	}
}
