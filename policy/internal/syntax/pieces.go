package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"

	"tappet/internal/source"
)

// Pieces has the tag in each item of a script's outer list, by that item's text. Nobody changes one.
type Pieces map[source.File]piece

type piece struct {
	// text is the key's own copy, so that a piece does not keep a whole earlier file in memory.
	text string
	tag  *Tag
	// linesBefore is how far down its file the tag's positions place it.
	linesBefore int
}

// ParsePieces reads each item of the files' outer lists alone, unless earlier has it.
// It returns a nil script if Parse could give another one, or would give any diagnostic.
func ParsePieces(files []source.File, earlier Pieces) (*Script, Pieces) {
	script := &Script{}
	pieces := make(Pieces, len(earlier))
	named := make(map[string]bool, len(earlier))
	size := 0
	for _, file := range files {
		size += len(file.Text)
		texts := splitItems(file.Text)
		if texts == nil || size > source.MaxSize {
			return nil, nil
		}
		linesBefore := 0
		for _, text := range texts {
			p, known := earlier[source.File{Name: file.Name, Text: text}]
			if !known {
				p = parsePiece(file.Name, strings.Clone(text))
			}
			if p.tag == nil || named[p.tag.Name] {
				return nil, nil
			}
			p = piece{p.text, p.tag.movedDown(linesBefore - p.linesBefore), linesBefore}
			named[p.tag.Name] = true
			pieces[source.File{Name: file.Name, Text: p.text}] = p
			script.Tags = append(script.Tags, p.tag)
			linesBefore += strings.Count(text, "\n")
		}
	}
	if len(script.Tags) == 0 {
		return nil, nil
	}
	return script, pieces
}

// parsePiece leaves the tag nil unless the text is one flawless tag. So no quote or bracket runs on into the next.
func parsePiece(file, text string) piece {
	script, diagnostics := Parse([]source.File{{Name: file, Text: text}})
	if len(diagnostics) > 0 || len(script.Tags) != 1 {
		return piece{}
	}
	return piece{text: text, tag: script.Tags[0]}
}

// splitItems cuts a file before each dash in its first column, but the first. It returns nil for a file that is not
// plainly a list, or whose items may depend on each other, as they do through an anchor.
func splitItems(text string) (items []string) {
	// A larger file may pass the limit on values, which no piece would.
	const largest = 900_000
	if len(text) > largest || !utf8.ValidString(text) || strings.ContainsAny(text, "&\r\u0085\u2028\u2029") {
		return nil
	}
	start, offset := 0, 0
	inItem := false
	for line := range strings.Lines(text) {
		code := strings.TrimLeft(line, " ")
		switch {
		case code == "" || code[0] == '\n' || code[0] == '#':
		case strings.HasPrefix(line, "- "):
			if inItem {
				items = append(items, text[start:offset])
				start = offset
			}
			inItem = true
		case line[0] != ' ' || !inItem:
			return nil
		}
		offset += len(line)
	}
	return append(items, text[start:])
}

// movedDown returns the tag as it is read so many lines further down.
func (t *Tag) movedDown(lines int) *Tag {
	if lines == 0 {
		return t
	}
	move := func(positions ...*source.Pos) {
		for _, pos := range positions {
			if pos.Line > 0 {
				pos.Line += lines
			}
		}
	}
	moved := *t
	move(&moved.Pos, &moved.StrategyPos, &moved.FollowupPos)
	moved.Blocks = slices.Clone(t.Blocks)
	for i := range moved.Blocks {
		block := &moved.Blocks[i]
		move(&block.Pos, &block.ControllerPos, &block.StrategyPos, &block.AffinityPos)
		block.Items = slices.Clone(block.Items)
		for j := range block.Items {
			item := &block.Items[j]
			move(&item.Pos, &item.StrategyPos, &item.MaxLatencyPos)
		}
	}
	return &moved
}
