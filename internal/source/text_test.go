package source

import (
	"fmt"
	"strings"
	"testing"
)

// read returns each document on one line, with scalars in quotes and blanks as "_".
func read(text string) (string, Diagnostics) {
	var report Report
	var shapes []string
	if decoded := Decode(File{Name: "f", Text: text}, &report); decoded != nil {
		documents, _ := decoded.Documents(&report)
		for _, document := range documents {
			shapes = append(shapes, shape(document))
		}
	}
	return strings.Join(shapes, " --- "), report.Diagnostics()
}

func shape(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, shape(item))
	}
	for _, field := range n.Fields {
		parts = append(parts, field.Key.Text+":"+shape(field.Value))
	}
	inner := strings.Join(parts, " ")
	return map[Kind]string{Blank: "_", Scalar: n.String(), List: "[" + inner + "]", Mapping: "{" + inner + "}"}[n.Kind]
}

func TestDocuments(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"scalars stay text":      {"[007, yes, 1e3, 0x10]", `["007" "yes" "1e3" "0x10"]`},
		"blank and empty":        {"a:\nb: ''", `{a:_ b:""}`},
		"CRLF":                   {"a: 1\r\nb: 2\r\n", `{a:"1" b:"2"}`},
		"CR":                     {"a: 1\rb: 2", `{a:"1" b:"2"}`},
		"byte-order mark":        {"\uFEFFa: 1", `{a:"1"}`},
		"UTF-16 LE":              {"\xff\xfea\x00:\x00 \x00\xe9\x00", `{a:"é"}`},
		"UTF-16 BE":              {"\xfe\xff\x00a\x00:\x00 \x00\xe9", `{a:"é"}`},
		"lone star":              {"a: *\nb: [*, x]", `{a:"*" b:["*" "x"]}`},
		"bang":                   {"- !a\n- [b, !c]", `["!a" ["b" "!c"]]`},
		"alias":                  {"a: &x [1]\nb: *x", `{a:["1"] b:["1"]}`},
		"own keys beat a merge":  {"a: &x {k: 1, l: 2}\nb: {<<: *x, k: 3}", `{a:{k:"1" l:"2"} b:{k:"3" l:"2"}}`},
		"first merge wins":       {"<<: [{k: 1}, {k: 2}]", `{k:"1"}`},
		"documents":              {"%YAML 1.2\n---\na\n---\n---\nb\n...\n", `"a" --- "b"`},
		"tab on a blank line":    {"a: 1\n\t\n\t# c\nb: 2", `{a:"1" b:"2"}`},
		"block text is verbatim": {"a: |\n  * x # y\n  \tz\nb: 1", `{a:"* x # y\n\tz\n" b:"1"}`},
		"hash in quotes":         {`a: "x # y" # z`, `{a:"x # y"}`},
		"string type":            {"a: !!str 5", `{a:"5"}`},
		"only comments":          {"# nothing", ""},
	} {
		if got, found := read(test.text); got != test.want || len(found) > 0 {
			t.Errorf("%s: read %s, want %s\n%s", name, got, test.want, found)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

func TestRefusals(t *testing.T) {
	for name, test := range map[string]struct{ text, at, want string }{
		"repeated key":       {"a: 1\na: 2", "f:2:1", "first given at f:1:1"},
		"tab":                {"a:\n\tb: 1", "f:2:1", "indent with spaces"},
		"non-breaking space": {"a:\n\u00a0b: 1", "f:2:1", "U+00A0"},
		"Latin-1":            {"a: caf\xe9", "f:1:7", "save the file as UTF-8"},
		"NUL":                {"a\x00:", "f:1:2", "NUL"},
		"line separator":     {"a: b\u2028c: d", "f:1:5", "U+2028"},
		"open quote":         {"a: 1\nb: \"x\nc: 2", "f:2:4", "close this quote"},
		"open bracket":       {"a: 1\nb: [x, y\nc: 2", "f:2:4", "not valid YAML"},
		"unknown alias":      {"a: 1\nb: *edge", "f:2:4", "put it in quotes"},
		"column after a é":   {"é: *edge", "f:1:4", "alias"},
		"conflict marker":    {"a: 1\n<<<<<<< HEAD\nb: 2", "f:2:1", "finish the merge"},
		"template":           {"a: {{ name }}", "f:1:5", "template"},
		"other type":         {"a: !!binary aGk=", "f:1:4", "!!binary"},
		"merge of a scalar":  {"<<: x", "f:1:5", "merges mappings"},
		"misaligned dashes":  {"- a\n  - b", "f:1:3", "line up the dashes"},
		"alias in itself":    {"a: &x [*x]", "f:1:8", "contains itself"},
		"alias bomb":         {aliasBomb(), "f:6:", "aliases expand"},
		"aliased long text": {
			"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 20) + "]", "f:2:", "aliases expand",
		},
		"deep nesting":    {strings.Repeat("[", 40) + strings.Repeat("]", 40), "f:1:34", "nested"},
		"too large":       {strings.Repeat("#", MaxSize+1), "f", "larger than 8 MiB"},
		"too many values": {"[" + strings.Repeat("a,", maxValues) + "]", "f", "lines or values"},
	} {
		_, found := read(test.text)
		if got := found.String(); len(found) != 1 || !strings.HasPrefix(got, test.at) || !strings.Contains(got, test.want) {
			t.Errorf("%s: want one error at %s with %q, got\n%s", name, test.at, test.want, got)
		}
	}
}
