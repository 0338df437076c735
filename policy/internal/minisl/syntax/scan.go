package syntax

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"tappet/internal/source"
)

// token is a word or a sign. At the end of the text it is empty.
type token struct {
	text string
	pos  source.Pos
	word bool
}

func (t token) String() string {
	if t.text == "" {
		return "the end of the text"
	}
	return strconv.Quote(t.text)
}

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	comment    = regexp.MustCompile(`//.*`)
	tagComment = regexp.MustCompile(`^//\s*(?i:tag)\s*:(.*)`)
	numeral    = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)
	pairs      = []string{"=>", "==", "!=", "<=", ">=", "&&", "||"}
)

func normalize(text string) string { return lineBreaks.Replace(strings.TrimPrefix(text, "\uFEFF")) }

// advance moves to the next token.
func (p *parser) advance() {
	afterCall := p.tok.text == "call" && !p.short
	p.skipBlanks()
	length := p.wordLength(afterCall)
	word := length > 0
	if !word {
		_, length = utf8.DecodeRuneInString(p.rest)
		if len(p.rest) > 1 && slices.Contains(pairs, p.rest[:2]) {
			length = 2
		}
	}
	p.tok = token{p.rest[:length], p.pos, word}
	p.consume(length)
}

func (p *parser) consume(length int) {
	p.pos = after(p.pos, p.rest[:length])
	p.rest = p.rest[length:]
}

func after(pos source.Pos, text string) source.Pos {
	for _, r := range text {
		pos.Column++
		if r == '\n' {
			pos.Line++
			pos.Column = 1
		}
	}
	return pos
}

func (p *parser) skipBlanks() {
	for {
		p.consume(len(p.rest) - len(strings.TrimLeftFunc(p.rest, unicode.IsSpace)))
		if !strings.HasPrefix(p.rest, "//") {
			return
		}
		line, _, _ := strings.Cut(p.rest, "\n")
		if match := tagComment.FindStringSubmatch(line); match != nil {
			p.setTag(strings.TrimSpace(match[1]))
		}
		p.consume(len(line))
	}
}

func (p *parser) setTag(tag string) {
	switch err := source.CheckName(tag); {
	case err != nil:
		p.report.Errorf(p.pos, "", "the tag %v", err)
	case p.fn.Tag == "":
		p.fn.Tag = tag
		p.tagPos = p.pos
	case p.fn.Tag != tag:
		p.report.Errorf(p.pos, "keep one of the two", "the function already has the tag %q, from line %d",
			p.fn.Tag, p.tagPos.Line)
	}
}

// wordLength measures the name or number that comes next. A dash is part of it wherever a service may stand,
// unless it follows a number or a parameter: services are never subtracted, so nothing else could be meant.
func (p *parser) wordLength(afterCall bool) int {
	dashes := afterCall || p.short
	if strings.HasPrefix(p.rest, "-") {
		return 0
	}
	word := p.rest[:len(p.rest)-len(strings.TrimLeftFunc(p.rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '.' || r == '-' && dashes
	}))]
	if !p.short || slices.Contains(p.names.Services, word) || slices.Contains(p.names.Params, word) {
		return len(word)
	}
	for end := min(len(word)-1, source.MaxName); end > 0; end-- {
		if word[end] == '-' && (numeral.MatchString(word[:end]) || slices.Contains(p.names.Params, word[:end])) {
			return end
		}
	}
	return len(strings.TrimRight(word, "-"))
}
