package source

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds a file's lines and values, each of which takes far more memory than its text.
const maxValues = 1_000_000

// These noncharacters stand in for a sign while YAML reads it. Unlike quotes, they move no column.
const (
	literalStar = '\uFDD0'
	literalBang = '\uFDD1'
)

var (
	hideSigns    = map[byte]rune{'*': literalStar, '!': literalBang}
	restoreSigns = strings.NewReplacer(string(literalStar), "*", string(literalBang), "!")
)

// Text is a decoded file, whose lines may be moved before YAML reads them.
type Text struct {
	Name  string
	Lines []Line
}

// Decode splits a file into lines. It returns nil, and reports why, if the file is not text of a readable size.
func Decode(file File, report *Report) *Text {
	whole := Pos{File: file.Name}
	before := report.Errors()
	if len(file.Text) > MaxSize {
		report.Errorf(whole, "", "cannot be read: %v", errTooLarge)
		return nil
	}
	text := &Text{Name: file.Name}
	var outliner outliner
	for raw := range strings.SplitSeq(normalize(file.Text), "\n") {
		line := Line{Number: len(text.Lines) + 1, Text: raw}
		checkCharacters(Pos{File: file.Name, Line: line.Number}, raw, report)
		if report.Errors() > before {
			return nil
		}
		outliner.outline(&line)
		if max(line.Number, outliner.tokens) > maxValues {
			report.Errorf(whole, "", "the file has more than %d lines or values", maxValues)
			return nil
		}
		text.checkIndentation(&line, report)
		if report.Errors() == before {
			report.WarnOfInvisible(file.Name, line.Number, strings.TrimSuffix(raw, line.Comment))
		}
		text.Lines = append(text.Lines, line)
	}
	if report.Errors() > before {
		return nil
	}
	return text
}

// checkIndentation catches what would otherwise become part of a key, or a baffling syntax error.
func (t *Text) checkIndentation(line *Line, report *Report) {
	if line.Continued || line.Code() == "" {
		return
	}
	rest := strings.TrimLeft(line.Text, " -")
	pos := Pos{t.Name, line.Number, len(line.Text) - len(rest) + 1}
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case r == '\t' && !line.StartsDocument:
		report.Errorf(pos, "indent with spaces, here and in the rest of the file", "YAML does not allow a tab in indentation")
	case isOddSpace(r):
		report.Errorf(pos, oddSpaceHint, "the line is indented with the invisible character %s", describeRune(r))
	}
}

// IsEmpty reports whether the file holds nothing, not even a comment.
func (t *Text) IsEmpty() bool {
	for i := range t.Lines {
		if strings.Trim(t.Lines[i].Text, " \t") != "" {
			return false
		}
	}
	return true
}

// Documents reads the text as YAML, and returns the documents that are not blank, with aliases and merges resolved.
// A value that starts with a lone "*" or with "!" is text.
// If it cannot read to the end, it reports why and ok is false.
func (t *Text) Documents(report *Report) (documents []*Node, ok bool) {
	decoder := yaml.NewDecoder(strings.NewReader(t.repaired()))
	builder := builder{text: t, report: report, anchored: map[*yaml.Node]*Node{}}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, true
		} else if err != nil {
			t.reportSyntaxError(decoder, err, report)
			return documents, false
		}
		root := builder.node(document.Content[0], 0)
		if builder.stopped {
			return documents, false
		}
		if root.Kind != Blank {
			documents = append(documents, root)
		}
	}
}

func (t *Text) repaired() string {
	lines := make([]string, len(t.Lines))
	for i := range t.Lines {
		lines[i] = t.Lines[i].repaired()
	}
	return strings.Join(lines, "\n")
}

func (l *Line) repaired() string {
	switch {
	case !l.Continued && l.Code() == "":
		return l.Comment // The library refuses a tab even on a line with nothing to indent.
	case !l.Continued && l.Code() == "%YAML 1.2":
		return "%YAML 1.1" // The library knows only this version. They differ in how text becomes numbers, which we do ourselves.
	case l.shift == 0 && len(l.signs) == 0:
		return l.Text
	}
	var out strings.Builder
	from := l.Indent()
	if l.dashed {
		out.WriteString(l.Text[:from] + "- ")
	} else {
		out.WriteString(strings.Repeat(" ", from+l.shift))
	}
	for _, sign := range l.signs {
		out.WriteString(l.Text[from:sign])
		out.WriteRune(hideSigns[l.Text[sign]])
		from = sign + 1
	}
	out.WriteString(l.Text[from:])
	return out.String()
}

// pos turns a place in the repaired text into the place that the author sees.
func (t *Text) pos(line, column int) Pos {
	if line > len(t.Lines) {
		return Pos{t.Name, len(t.Lines), 1}
	}
	written := &t.Lines[max(line, 1)-1]
	if written.dashed {
		column = max(column, written.Indent()+written.shift+1)
	}
	return Pos{t.Name, written.Number, max(column-written.shift, 1)}
}

// PlainLines splits a file that is not YAML, with the same checks of its characters. Lines that start with # may hold
// invisible ones.
func PlainLines(file File) (lines []string, found Diagnostics) {
	var report Report
	lines = strings.Split(normalize(file.Text), "\n")
	for i, line := range lines {
		checkCharacters(Pos{File: file.Name, Line: i + 1}, line, &report)
		if report.Errors() > 0 {
			break
		}
		if !strings.HasPrefix(line, "#") {
			report.WarnOfInvisible(file.Name, i+1, line)
		}
	}
	return lines, report.Diagnostics()
}
