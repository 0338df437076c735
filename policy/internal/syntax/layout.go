package syntax

import (
	"fmt"
	"slices"
	"strings"

	"tappet/internal/source"
)

// level is a key or a list dash that later lines may be nested in.
type level struct {
	offset int
	// key is empty for a dash.
	key  string
	line *source.Line
	// shift is how far the level, and so all that is in it, has been moved.
	shift int
}

// layout follows the indentation of a file, to make the layout of the paper's figures valid YAML.
type layout struct {
	text   *source.Text
	report *source.Report
	open   []level
	dashed map[int]bool
}

// repairLayout turns each tag option at its blocks' dashes into a list item, and lines an option indented under
// an item up with it. It returns the lines that became items, and false if it reported one that it could not place.
func repairLayout(text *source.Text, report *source.Report) (dashed map[int]bool, ok bool) {
	l := layout{text: text, report: report, dashed: map[int]bool{}}
	before := report.Errors()
	for i := range text.Lines {
		switch line := &text.Lines[i]; {
		case line.StartsDocument:
			l.open = nil
		case !line.Continued && line.Code() != "":
			l.place(line)
		}
	}
	return l.dashed, report.Errors() == before
}

func (l *layout) place(line *source.Line) {
	indent := line.Indent()
	previous := l.open
	l.closeWhile(func(top level) bool { return top.offset > indent })
	var shift int
	switch {
	case len(line.Dashes) > 0:
		shift = l.placeDash(line)
	case line.Key != "":
		shift = l.placeKey(line, previous)
	default:
		shift = l.top().shift
	}
	if !l.dashed[line.Number] {
		line.Shift(shift)
	}
	for _, dash := range line.Dashes {
		l.open = append(l.open, level{dash, "", line, shift})
	}
	if line.Key != "" {
		l.open = append(l.open, level{line.KeyOffset, keyword(line.Key), line, shift})
	}
}

func (l *layout) placeDash(line *source.Line) (shift int) {
	if option := l.top(); option.offset == line.Indent() && l.dashed[option.line.Number] {
		if option.key == keyStrategy {
			l.report.Errorf(l.pos(option.line), "for the order among the blocks, move it after the last block\n"+
				`for the order in the block above, line it up with that block's "workers"`, `a "strategy" between two blocks has two readings`)
		}
		l.open = l.open[:len(l.open)-1]
	}
	l.closeWhile(func(top level) bool { return top.offset == line.Indent() && top.key == "" })
	return l.top().shift
}

// placeKey handles a line that starts with a key. previous is what was open before that line.
func (l *layout) placeKey(line *source.Line, previous []level) (shift int) {
	indent := line.Indent()
	key := keyword(line.Key)
	dedented := len(l.open) < len(previous)
	aligned := l.closeWhile(func(top level) bool { return top.offset == indent && top.key != "" })
	if top := l.top(); top.offset == indent && isTagOption(key) && l.inBlockList() {
		line.MakeItem()
		l.dashed[line.Number] = true
		return len("- ")
	}
	// A list may sit at the column of its own key, so a key after its dashes is that key's sibling.
	atDash := l.closeWhile(func(top level) bool { return top.offset == indent && top.key == "" })
	if atDash {
		aligned = l.closeWhile(func(top level) bool { return top.offset == indent })
	}
	top := l.top()
	if !aligned && (dedented || atDash) {
		l.misplaced(line, previous)
	} else if (key == keyStrategy || key == keyInvalidate) && l.inItem() {
		return top.shift + top.offset - indent
	}
	return top.shift
}

// closeWhile closes the innermost level while it matches, and reports whether it closed any.
func (l *layout) closeWhile(matches func(level) bool) (closed bool) {
	for len(l.open) > 0 && matches(l.top()) {
		l.open = l.open[:len(l.open)-1]
		closed = true
	}
	return closed
}

func (l *layout) top() level {
	if len(l.open) == 0 {
		return level{offset: -1}
	}
	return l.open[len(l.open)-1]
}

// inBlockList reports whether the only open key is a tag, or a tag and its "blocks".
func (l *layout) inBlockList() bool { return len(owners(l.open)) == 1 }

func (l *layout) inItem() bool {
	keys := owners(l.open)
	return len(keys) == 3 && keys[1].key == keyWorkers && keys[2] == l.top() && isItemKey(keys[2].key)
}

func isItemKey(key string) bool { return key == keyWrk || key == keySet || key == keyLabel }

// owners returns the open keys of the tag, the block and the item, as far as there are any.
func owners(open []level) []level {
	var keys []level
	for _, level := range open[:min(len(open), 16)] {
		if level.key == keyBlocks && len(keys) == 1 {
			keys[0] = level
		} else if level.key != "" {
			keys = append(keys, level)
		}
	}
	return keys
}

// misplaced reports a key that lines up with no other, with each place where it would make sense.
// If there is none, YAML's own error will do.
func (l *layout) misplaced(line *source.Line, previous []level) {
	places := []struct {
		name string
		keys []string
	}{
		{"tag", []string{keyStrategy, keyFollowup}},
		{"block", []string{keyStrategy, keyInvalidate, keyController, keyTolerance, keyWorkers, keyAffinity}},
		{"item", []string{keyStrategy, keyInvalidate}},
	}
	var readings []string
	for i, owner := range owners(previous) {
		key := keyword(line.Key)
		if i >= len(places) || !slices.Contains(places[i].keys, key) || key == keyStrategy && owner.key == keyWrk {
			continue
		}
		reading := fmt.Sprintf("if it is the %s's, start it in column %d, under %q",
			places[i].name, owner.offset+1, owner.line.Key)
		// Keep the nearest reading on each side.
		if owner.offset < line.Indent() {
			readings = readings[:0]
		}
		readings = append(readings, reading)
		if owner.offset > line.Indent() {
			break
		}
	}
	switch len(readings) {
	case 0:
	case 1:
		l.report.Errorf(l.pos(line), readings[0], "%q lines up with no other key", line.Key)
	default:
		l.report.Errorf(l.pos(line), strings.Join(readings, "\n"), "the indentation of %q has two readings", line.Key)
	}
}

func (l *layout) pos(line *source.Line) source.Pos {
	return source.Pos{File: l.text.Name, Line: line.Number, Column: line.Indent() + 1}
}
