package syntax

import (
	"slices"
	"strings"

	"tappet/internal/source"
)

var statementWords = []string{"call", "if", "for"}

func (p *parser) function() {
	if !p.accept("(") {
		p.expected(`a function, as in "(m) => { ... }"`)
	}
	p.list(func() {
		if len(p.fn.Params) == MaxParams {
			p.stop(p.tok.pos, "a cost may have at most %d parameters", MaxParams)
		}
		p.fn.Params = append(p.fn.Params, p.declare("parameter"))
	})
	p.expect("=>")
	p.scopeLost = p.lost
	p.fn.Body = p.block()
	for p.accept(";") {
	}
	if p.tok.text != "" && !p.scopeLost && !p.unbalanced {
		p.errorf(p.tok.pos, "a file holds one function; check that its braces match",
			"found %v after the end of the function", p.tok)
	}
}

// list reads items and commas, and the closing parenthesis.
func (p *parser) list(item func()) {
	for !p.lost && !p.accept(")") {
		item()
		if p.tok.text != ")" && !p.accept(",") {
			p.expected(`"," or ")"`)
		}
	}
}

// braceFollows reports whether a block opens later on this line.
func (p *parser) braceFollows() bool {
	const lookahead = 256 // Without an end, a line of calls would be read once for each.
	end := strings.IndexAny(p.rest[:min(len(p.rest), lookahead)], "{}\n")
	return end >= 0 && p.rest[end] == '{'
}

// resume skips, after a syntax error, to where reading can go on.
func (p *parser) resume() {
	for p.lost && !slices.Contains([]string{"", "{", "}", "call", "if", "for"}, p.tok.text) {
		p.advance()
	}
	p.lost = p.lost && p.tok.text == ""
}

func (p *parser) block() (body []*Stmt) {
	defer p.nest()()
	if p.tok.text != "{" {
		p.expected(`"{"`)
	}
	// A guard's call is no place to resume at.
	for p.resume(); p.tok.text == "call" && p.braceFollows(); p.resume() {
		p.advance()
		p.lost = true
	}
	open := p.tok.pos
	if !p.accept("{") {
		// Most likely the brace alone is missing, so read on as if it were there.
		p.unbalanced = true
	}
	for p.resume(); !p.accept("}"); p.resume() {
		if p.tok.text == "" {
			if !p.unbalanced {
				p.errorf(open, "", `this "{" is never closed`)
			}
			p.lost = true
			break
		}
		if s := p.statement(); s != nil {
			body = append(body, s)
		}
	}
	return body
}

// statement returns nil for a semicolon, or for what is not a statement.
func (p *parser) statement() *Stmt {
	s := &Stmt{Pos: p.tok.pos}
	switch {
	case p.accept(";"):
		return nil
	case p.accept("call"):
		s.Service = p.call()
	case p.accept("if"):
		p.conditional(s)
	case p.tok.text == "for":
		p.loop(s)
	default:
		p.stray()
		return nil
	}
	s.Calls = s.Kind == Call || s.Kind == IfCall
	for _, inner := range slices.Concat(s.Body, s.Else) {
		s.Counters = s.Counters | inner.Counters
		s.Calls = s.Calls || inner.Calls
	}
	if s.Expr != nil {
		s.Counters |= s.Expr.Counters
	}
	s.Counters &= 1<<len(p.counters) - 1
	return s
}

// stray reports what cannot start a statement, and skips it along with its block.
func (p *parser) stray() {
	suggestion, ok := slips[p.tok.text]
	if !ok {
		suggestion = source.SuggestOrList(p.tok.text, statementWords)
	}
	p.errorf(p.tok.pos, suggestion, "expected a statement, found %v", p.tok)
	p.lost = true
	p.resume()
	if p.tok.text == "{" {
		// It may have been a loop, whose counter is then unknown.
		was := p.scopeLost
		p.scopeLost = true
		p.block()
		if p.accept("else") && p.tok.text == "{" {
			p.block()
		}
		p.scopeLost = was
	}
}

func (p *parser) call() (service int) {
	if !p.tok.word {
		p.expected("the name of a service")
		return 0
	}
	name := p.tok
	p.advance()
	p.expect("(")
	service = p.service(name)
	p.list(func() { p.expression() })
	return service
}

func (p *parser) conditional(s *Stmt) {
	p.expect("(")
	if p.accept("call") {
		s.Kind = IfCall
		s.Service = p.call()
	} else {
		s.Kind = If
		s.Expr = p.expression()
	}
	p.expect(")")
	s.Body = p.block()
	switch {
	case !p.accept("else"):
	case p.tok.text == "if":
		defer p.nest()()
		if chained := p.statement(); chained != nil {
			s.Else = []*Stmt{chained}
		}
	default:
		s.Else = p.block()
	}
}

func (p *parser) loop(s *Stmt) {
	s.Kind = For
	s.Depth = len(p.counters)
	if s.Depth == MaxLoops {
		p.stop(p.tok.pos, "loops are nested more than %d deep", MaxLoops)
	}
	p.advance()
	p.expect("(")
	s.Counter = p.declare("counter")
	p.expect("in")
	p.expect("range")
	p.expect("(")
	if from := p.expression(); from.Op != invalid && (from.Op != Number || from.Value.Sign() != 0 || p.tok.text == ")") {
		p.errorf(from.Pos, "write range(0, N), where N is the number of turns", "a range starts at 0 and names its end")
		p.lost = p.lost || p.tok.text == ")"
	}
	p.expect(",")
	s.Expr = p.expression()
	p.needNumber(s.Expr)
	p.expect(")")
	p.expect(")")
	p.counters = append(p.counters, s.Counter)
	s.Body = p.block()
	p.counters = p.counters[:s.Depth]
}
