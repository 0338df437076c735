package syntax

import (
	"slices"
	"strings"

	"tappet/internal/source"
)

// remarks are the comments around one printed line.
type remarks struct {
	// closing ends the tag before this line. In above, "" is a blank line.
	closing, above []string
	beside         string
}

// withComments joins the printed lines, each with the comments of the line that it came from.
func withComments(lines []printedLine, text *source.Text) string {
	all := placeComments(lines, text)
	var out strings.Builder
	write := func(indent int, texts ...string) {
		for _, text := range texts {
			if text != "" {
				out.WriteString(strings.Repeat(" ", indent))
			}
			out.WriteString(text + "\n")
		}
	}
	// One more line, which is empty, stands for the end of the file.
	for i, line := range append(lines, printedLine{isTag: true}) {
		write(blockIndent-2, all[i].closing...)
		if line.isTag && i > 0 {
			write(0, "")
		}
		write(len(line.text)-len(strings.TrimLeft(line.text, " ")), all[i].above...)
		write(0, strings.TrimRight(line.text+" "+all[i].beside, " "))
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}

// placeComments returns the remarks of each printed line, and then those of the end of the file.
func placeComments(lines []printedLine, text *source.Text) []remarks {
	all := make([]remarks, len(lines)+1)
	// A line of the file may be printed as several, or several times through aliases. The first takes its comments.
	printedAs := map[int]int{}
	for i, line := range slices.Backward(lines) {
		printedAs[line.origin] = i
	}
	var waiting []*source.Line
	latest := -1
	for i := range text.Lines {
		line := &text.Lines[i]
		target, printed := printedAs[line.Number]
		if printed {
			all[target].addAbove(waiting, text, target > 0 && lines[target].isTag, line.Indent())
			waiting, latest = nil, target
		}
		switch comment := commentOf(line); {
		case comment == "":
		case printed && strings.HasSuffix(lines[target].text, keySet+":") && looksLikeHashtag(comment):
			all[target].above = append(all[target].above, comment)
		case printed:
			all[target].beside = comment
		case latest >= 0 && line.Code() != "" && len(waiting) == 0 && isFoldedInto(lines[latest], line):
			all[latest].above = append(all[latest].above, comment)
		default:
			waiting = append(waiting, line)
		}
	}
	all[len(lines)].addAbove(waiting, text, len(lines) > 0, 0)
	return all
}

// isFoldedInto reports whether line is one of the values of an option that is printed on one line.
func isFoldedInto(printed printedLine, line *source.Line) bool {
	key, _, _ := strings.Cut(strings.TrimLeft(printed.text, " "), ":")
	return (key == keyAffinity || key == keyInvalidate) && !line.StartsDocument && keyword(line.Key) != keyBlocks
}

// addAbove takes the comments that come before a line. Between two tags, those that are indented stay with the first.
func (r *remarks) addAbove(comments []*source.Line, text *source.Text, endsTag bool, indent int) {
	for _, line := range comments {
		endsTag = endsTag && line.Indent() > indent
		if endsTag {
			r.closing = append(r.closing, commentOf(line))
			continue
		}
		r.above = append(r.above, commentOf(line))
		if line.Code() == "" && line.Number < len(text.Lines) && strings.TrimSpace(text.Lines[line.Number].Text) == "" {
			r.above = append(r.above, "")
		}
	}
}

func commentOf(line *source.Line) string { return strings.TrimRight(line.Comment, " \t") }

func sortedComments(text *source.Text) []string {
	var comments []string
	for i := range text.Lines {
		if comment := commentOf(&text.Lines[i]); comment != "" {
			comments = append(comments, comment)
		}
	}
	slices.Sort(comments)
	return comments
}
