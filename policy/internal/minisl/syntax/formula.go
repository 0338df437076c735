package syntax

import "tappet/internal/source"

// formula reads the short form.
func (p *parser) formula() {
	p.fn.Formula = p.expression()
	if p.tok.text != "" {
		p.expected(`"+", "*" or the end of the cost`)
	}
}

func (p *parser) maximum(name token) *Expr {
	defer p.nest()()
	e := p.binary(1)
	for !p.lost && p.tok.text == "," {
		p.operator()
		e = p.combine(name, e, p.binary(1))
	}
	p.expect(")")
	return e
}

// checkAmount keeps a plain expression a time, which can only grow with each latency.
func (p *parser) checkAmount(e *Expr, at source.Pos) {
	switch subtracts := e.Op == "-" || e.Op == Negate; {
	case e.IsCondition():
		p.errorf(at, "write a miniSL function with an if", "a plain expression has no conditions")
	case subtracts && e.HasService():
		p.errorf(at, `only numbers and arguments may be subtracted, as in "(m - 1)*db"`,
			"the service %q is part of a subtraction", e.service.Text)
	case subtracts && e.Has(Max):
		p.errorf(at, "subtract inside the max instead", "max is part of a subtraction")
	case e.Op == "*" && e.X.HasService() && e.Y.HasService():
		p.errorf(at, "if one of them is an argument, declare it or give its value",
			"the services %q and %q are multiplied together", e.X.service.Text, e.Y.service.Text)
	}
}
