package syntax

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
)

func (p *parser) expression() *Expr {
	p.operators = 0
	return p.binary(1)
}

// binary reads operands joined by operators of at least the given precedence.
func (p *parser) binary(level int) *Expr {
	x := p.operand()
	for !p.lost && precedence[Op(p.tok.text)] >= level {
		op := p.operator()
		x = p.combine(op, x, p.binary(precedence[Op(op.text)]+1))
	}
	return x
}

func (p *parser) operator() token {
	op := p.tok
	p.operators++
	if p.operators > MaxOperators {
		p.stop(p.tok.pos, "an expression may have at most %d operators", MaxOperators)
	}
	p.advance()
	return op
}

func (p *parser) combine(op token, x, y *Expr) *Expr {
	e := &Expr{
		Op: Op(op.text), Pos: x.Pos, X: x, Y: y,
		Counters: x.Counters | y.Counters, Params: x.Params | y.Params, service: cmp.Or(x.service, y.service),
	}
	if p.short {
		p.checkAmount(e, op.pos)
	} else if precedence[e.Op] >= comparing {
		p.needNumber(x)
		p.needNumber(y)
	}
	return e
}

func (p *parser) needNumber(e *Expr) {
	if e.IsCondition() {
		p.errorf(e.Pos, `join conditions with "&&" or "||"`, "expected a number, found the condition %q", e)
	}
}

func (p *parser) operand() *Expr {
	tok := p.tok
	switch {
	case p.lost:
	case tok.text == "(":
		defer p.nest()()
		p.advance()
		e := p.binary(1)
		p.expect(")")
		return e
	case tok.text == "-" || tok.text == "!":
		return p.signed()
	case tok.text == "call" && !p.short:
		p.errorf(tok.pos, "nest one if in another, or swap the branches",
			"a call must be a statement or the whole of a guard")
		p.advance()
		p.call()
	case tok.word && (p.short || !slices.Contains(statementWords, tok.text)):
		p.advance()
		return p.word(tok)
	default:
		p.expected(`a number, a name or "("`)
	}
	return &Expr{Op: invalid, Pos: tok.pos, Text: "?"}
}

func (p *parser) signed() *Expr {
	defer p.nest()()
	sign := p.operator()
	x := p.operand()
	e := &Expr{Op: Not, Pos: sign.pos, X: x, Counters: x.Counters, Params: x.Params, service: x.service}
	if sign.text == "-" {
		e.Op = Negate
	}
	if p.short {
		p.checkAmount(e, sign.pos)
	} else if e.Op == Negate {
		p.needNumber(x)
	}
	return e
}

func (p *parser) word(tok token) *Expr {
	e := &Expr{Op: invalid, Pos: tok.pos, Text: tok.text}
	switch {
	case numeral.MatchString(tok.text):
		p.number(e)
	case p.short && tok.text == "max" && p.accept("("):
		return p.maximum(tok)
	case p.short:
		p.resolveInFormula(e)
	default:
		p.resolveInProgram(e)
	}
	return e
}

func (p *parser) number(e *Expr) {
	switch digits := strings.Replace(e.Text, ".", "", 1); {
	case len(digits) > MaxDigits:
		p.errorf(e.Pos, "", "a number may have at most %d digits", MaxDigits)
	case digits != e.Text && !p.short:
		p.errorf(e.Pos, "", "miniSL has only whole numbers, not %s", e.Text)
	default:
		e.Op = Number
		e.Value, _ = new(big.Rat).SetString(e.Text)
	}
}
