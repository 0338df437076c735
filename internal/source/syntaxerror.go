package source

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	oddSpaceHint = "replace the non-breaking or special spaces with ordinary ones: they often come from a web page or a PDF"
	// CurlyQuotes are what word processors make of quotes. YAML takes them for letters.
	CurlyQuotes = "“”‘’„«»"
	// CurlyQuotesHint is the suggestion for text that holds CurlyQuotes.
	CurlyQuotesHint = `replace the curly quotes with straight ones: "`
)

var errorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// syntaxHints explain the library's messages. Where atStart is set, the mistake is where the construct began.
var syntaxHints = []struct {
	problem, hint string
	atStart       bool
}{
	{
		"unknown anchor",
		`a value that starts with "*" is an alias: put it in quotes, or define the anchor above it with "&"`,
		false,
	},
	{
		"mapping values are not allowed",
		`line this key up with its neighbours, check that the line above has its colon, and quote a value that holds ": "`,
		false,
	},
	{"sequence entries are not allowed", "start the list on a line of its own", false},
	{"expected key", "line this up with the keys or dashes that it belongs with, and check the quotes", false},
	{"expected '-' indicator", "line this up with the keys that it belongs with, or start it with a dash", false},
	{"expected ':'", `write "key: value", with a space after the colon`, true},
	{"expected ',' or ']'", `close this list with "]", and put commas between its items`, true},
	{
		"expected ',' or '}'",
		`close this mapping with "}", put commas between its entries, and quote a value that holds any of ? [ ] { }`,
		true,
	},
	{"unexpected end of stream", "close this quote", true},
	{"unexpected document indicator", "close this quote", true},
	{"escape", "in double quotes a backslash starts an escape: use single quotes", false},
	{"hexdecimal", "in double quotes a backslash starts an escape: use single quotes", false},
	{"cannot start any token", "put the value in quotes", false},
	{"expected node content", "a value is missing here, or a bracket above is not closed", false},
	{"<document start>", "line this up with the first line of the file", false},
}

func (t *Text) reportSyntaxError(decoder *yaml.Decoder, err error, report *Report) {
	problem := errorPrefix.ReplaceAllString(err.Error(), "")
	hint := "check the indentation and the quotes"
	mark := []string{"parser", "problem_mark"}
	for _, known := range syntaxHints {
		if strings.Contains(problem, known.problem) {
			hint = known.hint
			if known.atStart {
				mark[1] = "context_mark"
			}
			break
		}
	}
	if strings.HasPrefix(problem, "unknown anchor") {
		mark = []string{"event", "start_mark"}
	}
	pos := t.invisibleAbove(t.pos(errorPlace(decoder, err, mark)))
	switch code := t.Lines[pos.Line-1].Code(); {
	case strings.HasPrefix(code, "<<<<<<<") || strings.HasPrefix(code, "======="):
		hint = "finish the merge: this is a conflict marker"
	case strings.HasPrefix(code, "```"):
		hint = "delete the Markdown fence"
	case strings.ContainsFunc(code, isOddSpace):
		hint = oddSpaceHint
	case hasStray(code):
		hint = "delete the invisible characters in this line"
	case strings.ContainsAny(code, CurlyQuotes):
		hint = CurlyQuotesHint
	case strings.HasPrefix(code, "–") || strings.HasPrefix(code, "—") || strings.HasPrefix(code, "•"):
		hint = `start a list item with a plain "-"`
	case strings.Contains(problem, "tab character"):
		hint = "indent with spaces"
	}
	report.Errorf(pos, hint, "not valid YAML: %s", problem)
}

// invisibleAbove moves pos to the line before if that has an invisible character after its colon.
// YAML then sees no key there, and stumbles only on the next line.
func (t *Text) invisibleAbove(pos Pos) Pos {
	for _, line := range slices.Backward(t.Lines[:pos.Line-1]) {
		if line.Code() == "" {
			continue
		}
		before, after, _ := strings.Cut(line.Text, ":")
		if line.Key == "" && strings.IndexFunc(after, isInvisible) == 0 {
			return Pos{t.Name, line.Number, utf8.RuneCountInString(before) + 2}
		}
		break
	}
	return pos
}

// errorPlace reads a mark from the decoder's private state, because the library's message has no column and
// often names the line where the enclosing list began. If that state changes shape, it falls back on the message.
func errorPlace(decoder *yaml.Decoder, err error, mark []string) (line, column int) {
	place := private(reflect.ValueOf(decoder), append([]string{"parser"}, mark...)...)
	if l, c := private(place, "line"), private(place, "column"); l.CanInt() && c.CanInt() {
		return int(l.Int()) + 1, int(c.Int()) + 1
	}
	if match := errorPrefix.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
	}
	return line, 1
}

func private(value reflect.Value, path ...string) reflect.Value {
	for _, name := range path {
		value = reflect.Indirect(value)
		if value.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		value = value.FieldByName(name)
	}
	return value
}
