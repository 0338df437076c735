package syntax

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"tappet/internal/source"
)

// What may stand under invalidate, in its canonical spelling.
const (
	overload      = "overload"
	capacityUsed  = "capacity_used"
	maxConcurrent = "max_concurrent_invocations"
	maxLatency    = "max_latency"
)

const conditionsHint = `write one condition, as in "capacity_used 50%", or a list of them`

// threshold describes a condition that takes a number.
type threshold struct {
	name string
	// unit may follow the number.
	unit  string
	wants string
	// form leaves out what else ParseFloat knows, such as NaN and 0x10.
	form  *regexp.Regexp
	valid func(float64) bool
	of    func(*conditions) *option[float64]
}

var thresholds = []threshold{
	{
		capacityUsed, "%", "a percentage above 0 and at most 100", decimal,
		func(n float64) bool { return n > 0 && n <= 100 },
		func(c *conditions) *option[float64] { return &c.capacityUsed },
	},
	{
		maxConcurrent, "", "a whole number from 1 to 2147483647", whole,
		func(n float64) bool { return n >= 1 && n <= math.MaxInt32 },
		func(c *conditions) *option[float64] { return &c.maxConcurrent },
	},
	{
		maxLatency, "ms", "a number of milliseconds above 0", decimal,
		func(n float64) bool { return n > 0 },
		func(c *conditions) *option[float64] { return &c.maxLatency },
	},
}

var (
	decimal = regexp.MustCompile(`^(\d+(\.\d+)?|\.\d+)$`)
	// whole refuses 1.000, which is a thousand in many countries.
	whole = regexp.MustCompile(`^\d+$`)
)

// conditions reads an invalidate option. The zero field is one that was left out.
func (p *parser) conditions(field source.Field) conditions {
	if field.Key == nil {
		return conditions{}
	}
	c := conditions{pos: field.Key.Pos}
	nodes := field.Value.AsList()
	if len(nodes) == 0 {
		nodes = []*source.Node{field.Value}
	}
	for _, n := range nodes {
		if n.Kind == source.Scalar {
			name, value := splitCondition(n)
			p.condition(&c, name, value)
		} else if len(n.Fields) == 0 {
			p.errorf(n.Pos, conditionsHint, "expected a condition, found %s", n)
		}
		for _, entry := range n.Fields {
			p.condition(&c, entry.Key, entry.Value)
		}
	}
	return c
}

// splitCondition makes "capacity_used 50%" look like the mapping that it abbreviates.
func splitCondition(n *source.Node) (name, value *source.Node) {
	text := strings.TrimSpace(n.Text)
	end := strings.IndexAny(text, " \t:")
	if end < 0 {
		return &source.Node{Pos: n.Pos, Kind: source.Scalar, Text: text}, &source.Node{Pos: n.Pos}
	}
	value = &source.Node{Pos: n.Pos, Kind: source.Scalar, Text: strings.TrimSpace(text[end+1:])}
	return &source.Node{Pos: n.Pos, Kind: source.Scalar, Text: text[:end]}, value
}

func (p *parser) condition(c *conditions, name, value *source.Node) {
	word := keyword(name.Text)
	for _, t := range thresholds {
		if t.name == word {
			p.threshold(t, t.of(c), value)
			return
		}
	}
	switch {
	case word == overload && !value.IsNull():
		p.errorf(value.Pos, conditionsHint, "%s takes no value, found %s", overload, value)
	case word == overload:
	case homes[word] != "":
		p.errorf(name.Pos, homes[word], "%s is not a condition", name)
	default:
		p.errorf(name.Pos, source.SuggestOrList(word, []string{overload, capacityUsed, maxConcurrent, maxLatency}),
			"unknown condition %s", name)
	}
}

func (p *parser) threshold(t threshold, into *option[float64], value *source.Node) {
	digits, hasUnit := strings.CutSuffix(strings.ToLower(value.Text), t.unit)
	digits = strings.TrimSpace(digits)
	number, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil || !t.form.MatchString(digits) || !t.valid(number):
		p.errorf(value.Pos, "for example: "+t.name+" 50"+t.unit, "%s takes %s, found %s", t.name, t.wants, value)
		return
	case into.stated():
		p.twice(t.name, into.pos, value.Pos)
		return
	case t.name == capacityUsed && number < 1 && !hasUnit:
		p.warnf(value.Pos, `write the percentage with its "%"`, "%s %s means %s%%, not a fraction", t.name, digits, digits)
	}
	*into = option[float64]{value.Pos, number}
}
