package source

import "strings"

// Line is the outline of one line: enough to repair its layout and keep its comment,
// even in a file that is not valid YAML.
type Line struct {
	Number int
	Text   string
	// Comment runs from its "#" to the end of the line.
	Comment string
	// Continued marks a line that starts inside quotes, brackets or a block of text.
	Continued bool
	// StartsDocument marks a "---" or "..." line.
	StartsDocument bool
	// Dashes holds the offsets of the list dashes that open the line.
	Dashes []int
	// Key is the line's first key outside brackets, without its quotes, and KeyOffset is where it starts.
	Key       string
	KeyOffset int

	// signs holds the offsets of each "*" and "!" that opens a value, and is neither an alias nor a "!!type".
	signs []int
	// shift is how far the line is moved right before YAML reads it. With dashed, a dash fills the gap.
	shift  int
	dashed bool
}

// Indent counts the spaces that open the line.
func (l *Line) Indent() int { return len(l.Text) - len(strings.TrimLeft(l.Text, " ")) }

// Code returns the line without its comment and the space around it.
func (l *Line) Code() string { return strings.Trim(l.Text[:len(l.Text)-len(l.Comment)], " \t") }

// Shift has YAML read the line as if it were indented by so many more spaces. Positions stay as written.
func (l *Line) Shift(by int) { l.shift = max(by, -l.Indent()) }

// MakeItem has YAML read the line as if "- " came before its text. Positions stay as written.
func (l *Line) MakeItem() {
	l.shift = len("- ")
	l.dashed = true
}

// outliner carries what is still open from one line to the next.
type outliner struct {
	quote    byte
	brackets int
	// parent is the offset of the latest key or dash.
	parent int
	// inText is true in a "|" or ">" block, whose lines are indented by textIndent once the first is seen.
	inText     bool
	textIndent int
	tokens     int
}

func (o *outliner) outline(line *Line) {
	text := line.Text
	i := 0
	if (strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...")) && isBlankAt(text, 3) {
		*o = outliner{tokens: o.tokens}
		line.StartsDocument = true
		i = 3
	}
	line.Continued = o.continuesText(line) || o.quote != 0 || o.brackets > 0
	if o.inText {
		return
	}
	// start is where the latest value began, counting its anchor, and word is where its text began.
	start, word := -1, 0
	for i < len(text) {
		switch c := text[i]; {
		case o.quote != 0:
			i = o.skipQuoted(text, i)
		case c == ' ' || c == '\t':
			i++
		case c == '#':
			line.Comment = text[i:]
			return
		case c == '-' && isBlankAt(text, i+1) && o.brackets == 0:
			line.Dashes = append(line.Dashes, i)
			o.parent = i
			o.tokens++
			i++
		case c == ':' && (isBlankAt(text, i+1) || o.brackets > 0):
			if o.brackets == 0 && line.Key == "" && start >= 0 {
				line.Key = strings.Trim(text[word:i], " \t\"'")
				line.KeyOffset = start
				o.parent = start
			}
			i++
		default:
			if start < 0 {
				start = i
			}
			word = i
			i = o.skipToken(line, i)
		}
	}
}

func (o *outliner) continuesText(line *Line) bool {
	if o.inText && strings.Trim(line.Text, " \t") != "" {
		if o.textIndent == 0 {
			o.textIndent = max(line.Indent(), o.parent+1)
		}
		o.inText = line.Indent() >= o.textIndent
	}
	return o.inText
}

// skipToken returns the offset after the token that starts at i.
func (o *outliner) skipToken(line *Line, i int) int {
	text := line.Text
	if c := text[i]; c == ',' || c == '?' && isBlankAt(text, i+1) {
		return i + 1
	}
	o.tokens++
	switch c := text[i]; {
	case c == '[' || c == '{':
		o.brackets++
	case c == ']' || c == '}':
		o.brackets = max(o.brackets-1, 0)
	case c == '"' || c == '\'':
		o.quote = c
	case (c == '|' || c == '>') && o.brackets == 0:
		o.inText, o.textIndent = true, 0
	case (c == '&' || c == '*') && skipAnchor(text, i+1) > i+1:
		return skipAnchor(text, i+1)
	case strings.HasPrefix(text[i:], "!!"):
		return skipAnchor(text, i+2)
	case c == '*' || c == '!':
		line.signs = append(line.signs, i)
		fallthrough
	default:
		return o.skipPlain(text, i+1)
	}
	return i + 1
}

func (o *outliner) skipPlain(text string, i int) int {
	for ; i < len(text); i++ {
		c := text[i]
		if c == ':' && isBlankAt(text, i+1) || c == '#' && isBlankAt(text, i-1) ||
			o.brackets > 0 && strings.IndexByte(",[]{}", c) >= 0 {
			break
		}
	}
	return i
}

// skipQuoted needs no case for a doubled single quote, which reads as one string ending and another starting.
func (o *outliner) skipQuoted(text string, i int) int {
	for ; i < len(text); i++ {
		if text[i] == o.quote {
			o.quote = 0
			return i + 1
		}
		if text[i] == '\\' && o.quote == '"' {
			i++
		}
	}
	return len(text)
}

func skipAnchor(text string, i int) int {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	for i < len(text) && strings.IndexByte(letters, text[i]) >= 0 {
		i++
	}
	return i
}

func isBlankAt(text string, i int) bool { return i >= len(text) || text[i] == ' ' || text[i] == '\t' }
