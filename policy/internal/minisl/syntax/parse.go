package syntax

import (
	"regexp"
	"strconv"
	"strings"

	"tappet/internal/source"
)

type parser struct {
	names  Names
	report *source.Report
	fn     Function
	short  bool
	tagPos source.Pos

	tok token
	// rest is the text after tok, and starts at pos.
	rest string
	pos  source.Pos

	counters           []string
	nesting, operators int
	// lost holds back errors from a syntax error up to the next statement, since they would only echo it.
	lost bool
	// scopeLost holds back errors about unknown names, where a declaration could not be read.
	scopeLost bool
	// unbalanced is set once a missing brace has been reported.
	unbalanced bool
	// stopped is set once a limit is passed. The rest of the text is then dropped.
	stopped bool
}

// programSigns are what no plain expression holds, so that a program is known as one even when it is broken.
var programSigns = regexp.MustCompile(`=>|[{}]|\bcall\s+[\pL\d_]`)

// Parse reads a program or a plain expression. It returns nil if it reported an error.
func Parse(file source.File, names Names, report *source.Report) *Function {
	start := source.Pos{File: file.Name, Line: 1, Column: 1}
	before := report.Errors()
	if len(file.Text) > MaxSize {
		report.Errorf(after(start, normalize(file.Text[:MaxSize])), "", "a cost may be at most %d KiB long", MaxSize>>10)
		return nil
	}
	p := &parser{names: names, report: report, rest: normalize(file.Text), pos: start}
	if nul := strings.IndexByte(p.rest, 0); nul >= 0 {
		report.Errorf(after(start, p.rest[:nul]), "save the file as UTF-8 text",
			"the file holds a NUL byte (U+0000): it is binary, or UTF-16 with no byte-order mark")
		return nil
	}
	warnOfInvisible(file.Name, p.rest, report)
	p.short = !programSigns.MatchString(comment.ReplaceAllString(p.rest, ""))
	if !p.short {
		if refuseTyped(start, p.rest, report); report.Errors() > before {
			return nil
		}
	}
	p.advance()
	switch {
	case p.tok.text == "":
		report.Errorf(start, `write a miniSL function, or an expression such as "db + 2*cache"`, "the cost is empty")
	case p.short:
		p.formula()
	default:
		p.function()
	}
	if report.Errors() > before {
		return nil
	}
	return &p.fn
}

func (p *parser) errorf(pos source.Pos, suggestion, format string, args ...any) {
	if !p.lost && !p.stopped {
		p.report.Errorf(pos, suggestion, format, args...)
	}
}

var slips = map[string]string{
	"=":  `compare with "=="`,
	"&":  `write "&&"`,
	"|":  `write "||"`,
	"/":  "there is no division",
	"%":  "there is no remainder operator",
	"#":  `a comment starts with "//"`,
	"\"": "there are no strings",
}

func (p *parser) expected(what string) {
	p.errorf(p.tok.pos, slips[p.tok.text], "expected %s, found %v", what, p.tok)
	p.lost = true
}

func (p *parser) accept(text string) bool {
	if p.lost || p.tok.text != text {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(strconv.Quote(text))
	}
}

// stop gives up at a limit.
func (p *parser) stop(pos source.Pos, format string, args ...any) {
	if !p.stopped {
		p.report.Errorf(pos, "", format, args...)
	}
	p.stopped = true
	p.rest = ""
	p.tok = token{pos: p.tok.pos}
}

// nest enters one more level, and returns the function that leaves it.
func (p *parser) nest() func() {
	p.nesting++
	if p.nesting > MaxNesting {
		p.stop(p.tok.pos, "nesting is deeper than %d levels", MaxNesting)
	}
	return func() { p.nesting-- }
}
