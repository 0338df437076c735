package syntax

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/source"
)

// The indentation of the canonical form. A dash comes two columns before its keys.
const (
	tagIndent   = 2
	blockIndent = 6
	itemIndent  = 10
)

// printedLine is a line of the canonical form.
type printedLine struct {
	text string
	// origin is the line of the file that it came from, or 0.
	origin int
	isTag  bool
}

type printer struct{ lines []printedLine }

func printTags(tags []writtenTag) []printedLine {
	var p printer
	for _, tag := range tags {
		p.lines = append(p.lines, printedLine{"- " + quote(tag.name) + ":", tag.pos.Line, true})
		for _, block := range tag.blocks {
			p.block(block)
		}
		printOption(&p, tagIndent, keyStrategy, tag.strategy)
		printOption(&p, tagIndent, keyFollowup, tag.followup)
	}
	return p.lines
}

func (p *printer) block(block writtenBlock) {
	first := len(p.lines)
	if block.controller.stated() {
		p.field(blockIndent, block.controller.pos, keyController, quote(cmp.Or(block.controller.value, anyLabel)))
	}
	printOption(p, blockIndent, keyTolerance, block.tolerance)
	p.field(blockIndent, block.workersPos, keyWorkers, "")
	p.dash(first, blockIndent)
	for _, item := range block.items {
		p.item(item)
	}
	printOption(p, blockIndent, keyStrategy, block.strategy)
	p.conditions(blockIndent, block.invalidate)
	if block.affinityPos.Line > 0 {
		tags := make([]string, len(block.affinity))
		for i, tag := range block.affinity {
			tags[i] = quote(tag.value)
		}
		p.field(blockIndent, block.affinityPos, keyAffinity, "["+strings.Join(tags, ", ")+"]")
	}
}

func (p *printer) item(item writtenItem) {
	key, label := keyWrk, ""
	if item.isSet {
		key = keySet
	}
	if item.label != "" {
		label = quote(item.label)
	}
	p.field(itemIndent, item.pos, key, label)
	p.dash(len(p.lines)-1, itemIndent)
	printOption(p, itemIndent, keyStrategy, item.strategy)
	p.conditions(itemIndent, item.invalidate)
}

// conditions prints one condition on the line of its key, and several as a mapping.
func (p *printer) conditions(indent int, c conditions) {
	if c.pos.Line == 0 {
		return
	}
	stated := slices.DeleteFunc(slices.Clone(thresholds), func(t threshold) bool { return !t.of(&c).stated() })
	switch len(stated) {
	case 0:
		p.field(indent, c.pos, keyInvalidate, overload)
	case 1:
		p.field(indent, c.pos, keyInvalidate, stated[0].name+" "+stated[0].print(&c))
	default:
		p.field(indent, c.pos, keyInvalidate, "")
		for _, t := range stated {
			p.field(indent+2, t.of(&c).pos, t.name, t.print(&c))
		}
	}
}

func (t threshold) print(c *conditions) string {
	number := strconv.FormatFloat(t.of(c).value, 'f', -1, 64)
	if t.name == capacityUsed {
		return number + t.unit
	}
	return number
}

func printOption[T ~string](p *printer, indent int, key string, o option[T]) {
	if o.stated() {
		p.field(indent, o.pos, key, string(o.value))
	}
}

func (p *printer) field(indent int, origin source.Pos, key, value string) {
	text := strings.TrimRight(strings.Repeat(" ", indent)+key+": "+value, " ")
	p.lines = append(p.lines, printedLine{text: text, origin: origin.Line})
}

// dash makes a printed line the start of a list item.
func (p *printer) dash(line, indent int) {
	text := p.lines[line].text
	p.lines[line].text = text[:indent-2] + "- " + text[indent:]
}

var (
	plainName = regexp.MustCompile(`^[\pL_][\pL\pM\pN_./-]*$`)
	yamlWords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
)

// quote leaves a name bare only if every YAML tool would read it as that text.
func quote(name string) string {
	if plainName.MatchString(name) && !slices.Contains(yamlWords, strings.ToLower(name)) {
		return name
	}
	return strconv.Quote(name)
}
