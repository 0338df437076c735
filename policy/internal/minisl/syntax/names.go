package syntax

import (
	"math/big"
	"slices"
	"unicode"
	"unicode/utf8"

	"tappet/internal/source"
)

var (
	reserved = []string{"call", "if", "else", "for", "in", "true", "false"}
	truths   = map[string]int64{"false": 0, "true": 1}
)

func startsName(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return r == '_' || unicode.IsLetter(r)
}

// declare reads the name of a new parameter or counter.
func (p *parser) declare(what string) string {
	name := p.tok
	if p.lost || !startsName(name.text) || slices.Contains(reserved, name.text) {
		p.expected("the name of a " + what)
		p.scopeLost = true
		return ""
	}
	switch {
	case slices.Contains(p.fn.Params, name.text):
		p.errorf(name.pos, "choose another name", "%q is already a parameter", name.text)
	case slices.Contains(p.counters, name.text):
		p.errorf(name.pos, "choose another name", "%q is already the counter of an enclosing loop", name.text)
	}
	p.checkLength(name)
	p.advance()
	return name.text
}

func (p *parser) checkLength(name token) {
	if len(name.text) > source.MaxName {
		p.errorf(name.pos, "", "a name may be at most %d bytes long", source.MaxName)
	}
}

func (p *parser) resolveInProgram(e *Expr) {
	if truth, ok := truths[e.Text]; ok {
		e.Op = Number
		e.Value = big.NewRat(truth, 1)
	} else if depth := slices.Index(p.counters, e.Text); depth >= 0 {
		e.Op = Counter
		e.Index = depth
		e.Counters = 1 << depth
	} else if index := slices.Index(p.fn.Params, e.Text); index >= 0 {
		e.Op = Param
		e.Index = index
		e.Params = 1 << index
	} else if !p.scopeLost {
		p.unknown(e.Pos, "parameter or counter", e.Text, slices.Concat(p.fn.Params, p.counters))
	}
}

func (p *parser) resolveInFormula(e *Expr) {
	isParam, isService := slices.Contains(p.names.Params, e.Text), slices.Contains(p.names.Services, e.Text)
	switch {
	case isParam && isService:
		p.errorf(e.Pos, "rename one of them", "%q is both a service and an argument", e.Text)
	case isParam:
		e.Op = Param
		e.Index = intern(&p.fn.Params, e.Text)
		e.Params = 1 << e.Index
		if e.Index == MaxParams {
			p.errorf(e.Pos, "", "a cost may have at most %d parameters", MaxParams)
		}
	case isService || p.names.Open && startsName(e.Text):
		e.Op = Service
		e.Index = p.service(token{text: e.Text, pos: e.Pos})
		e.service = e
	case !startsName(e.Text) && source.Suggest(e.Text, p.names.Services) == "":
		p.errorf(e.Pos, `numbers are milliseconds, with no unit or exponent; a product needs its "*"`,
			"%q is neither a number nor a known name", e.Text)
	default:
		p.unknown(e.Pos, "service or argument", e.Text, slices.Concat(p.names.Services, p.names.Params))
	}
}

func (p *parser) service(name token) int {
	if !p.names.Open && !slices.Contains(p.names.Services, name.text) {
		p.unknown(name.pos, "service", name.text, p.names.Services)
	}
	p.checkLength(name)
	index := intern(&p.fn.Services, name.text)
	if index == len(p.fn.FirstUses) {
		p.fn.FirstUses = append(p.fn.FirstUses, name.pos)
	}
	if index == MaxServices {
		p.stop(name.pos, "a cost may name at most %d services", MaxServices)
	}
	return index
}

func (p *parser) unknown(pos source.Pos, what, name string, known []string) {
	suggestion := "none is declared"
	if len(known) > 0 && !p.report.Full() {
		suggestion = source.SuggestOrList(name, known)
	}
	p.errorf(pos, suggestion, "unknown %s %q", what, name)
}

func intern(names *[]string, name string) int {
	if index := slices.Index(*names, name); index >= 0 {
		return index
	}
	*names = append(*names, name)
	return len(*names) - 1
}
