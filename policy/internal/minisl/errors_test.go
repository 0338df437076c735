package minisl

import (
	"fmt"
	"strings"
	"testing"

	"tappet/internal/source"
	"tappet/policy/internal/minisl/syntax"
)

func TestMistakes(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"", `1:1: error: the cost is empty`},
		{"(m) => {\n  call cach(m)\n}", "2:8: error: unknown service \"cach\"\n  did you mean \"cache\"?"},
		{
			"(size) => {\r\n  call A(siez)\r\n}", "2:10: error: unknown parameter or counter \"siez\"\n  did you mean \"size\"?",
		},
		{"(m) => { for (i in range(0, i)) {} }", `1:29: error: unknown parameter or counter "i"`},
		{"(m) => { for (i in range(0, m)) {} call A(i) }", `1:43: error: unknown parameter or counter "i"`},
		{"(m, m) => {}", `1:5: error: "m" is already a parameter`},
		{"() => { for (i in range(0, 2)) { for (i in range(0, 2)) {} } }", `1:39: error: "i" is already the counter`},
		{"(m) => { for (i in range(1, m)) {} }", `1:26: error: a range starts at 0`},
		{"(m) => { for (i in range(m)) {} }", `1:26: error: a range starts at 0`},
		{"(m) => { for (i in range(0, m / 2)) {} }", "1:31: error: expected \")\", found \"/\"\n  there is no division"},
		{"(m) => { for (i in range(0, 1.5)) {} }", `1:29: error: miniSL has only whole numbers`},
		{"(m) => { for (i in range(0, m > 1)) {} }", `1:29: error: expected a number, found the condition`},
		{"(m) => { if (0 < m < 9) {} }", `1:14: error: expected a number, found the condition "0 < m"`},
		{"(m) => { if (m = 1) {} }", "1:16: error: expected \")\", found \"=\"\n  compare with \"==\""},
		{"(m) => { if (!call A()) {} }", `1:15: error: a call must be a statement or the whole of a guard`},
		{"(m) => { cal A() }", "1:10: error: expected a statement, found \"cal\"\n  did you mean \"call\"?"},
		{"(m) => {\n call A()", `1:8: error: this "{" is never closed`},
		{"(m) => {} }", `1:11: error: found "}" after the end of the function`},
		{"call A()", `1:1: error: expected a function`},
		{"// tag: a\n// tag: b\n() => {}", `2:1: error: the function already has the tag "a"`},
		{"db\x00", `1:3: error: the file holds a NUL byte`},

		{"db + 2*cach", "1:8: error: unknown service or argument \"cach\"\n  did you mean \"cache\"?"},
		{"db + 5ms", `1:6: error: "5ms" is neither a number nor a known name`},
		{"db cache", `1:4: error: expected "+", "*" or the end of the cost`},
		{"db + 1,5", `1:7: error: expected "+", "*" or the end of the cost`},
		{"db +", `1:5: error: expected a number, a name or "(", found the end`},
		{"db - cache", `1:4: error: the service "db" is part of a subtraction`},
		{"5 - max(m, 1)", `1:3: error: max is part of a subtraction`},
		{"db*cache", `1:3: error: the services "db" and "cache" are multiplied together`},
		{"m > 1", `1:3: error: a plain expression has no conditions`},
	} {
		cost, found := parse(test.text)
		if cost != nil || len(found) != 1 || !strings.HasPrefix(found.String(), "f:"+test.want) {
			t.Errorf("%q: got\n%v\nwant\nf:%s", test.text, found, test.want)
		}
	}
}

func TestEveryMistakeComesInOneRun(t *testing.T) {
	_, found := parse("(m) => {\n call X()\n if (m = 1) { call A(n) }\n call Y()\n}")
	var got []string
	for _, d := range found {
		got = append(got, d.Pos.String())
	}
	if strings.Join(got, " ") != "f:2:7 f:3:8 f:3:22 f:4:7" {
		t.Errorf("got\n%v", found)
	}
}

// numbered repeats a text n times, with each "#" replaced by the count so far.
func numbered(text string, n int) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return out.String()
}

func nest(opening, inside string, n int) string {
	return numbered(opening, n) + inside + strings.Repeat("}", n)
}

func parseOpen(text string) (*Cost, source.Diagnostics) {
	return Parse(source.File{Name: "f", Text: text}, Names{Params: []string{"m"}, Open: true})
}

func TestLimits(t *testing.T) {
	for _, test := range []struct {
		most int
		make func(n int) string
		want string
	}{
		{
			8, func(n int) string {
				return function(nest("\nfor (i# in range(0, m)) {", "call A()", n))
			}, "f:10:1: error: loops are nested more than 8 deep",
		},
		{
			63, func(n int) string {
				return function(nest("\nif (m) {", "call A()", n))
			}, "f:65:8: error: nesting is deeper than 64 levels",
		},
		{
			64, func(n int) string {
				return strings.Repeat("(", n) + "A" + strings.Repeat(")", n)
			}, "f:1:65: error: nesting is deeper than 64 levels",
		},
		{
			64, func(n int) string {
				return "(" + numbered("\np#,", n) + ") => {}"
			}, "f:66:1: error: a cost may have at most 64 parameters",
		},
		{
			64, func(n int) string {
				return function(numbered("\ncall S#()", n))
			}, "f:66:6: error: a cost may name at most 64 services",
		},
		{
			500, func(n int) string {
				return "A" + strings.Repeat("\n+ A", n)
			}, "f:502:1: error: an expression may have at most 500 operators",
		},
		{30, func(n int) string { return strings.Repeat("9", n) }, "f:1:1: error: a number may have at most 30 digits"},
		{128, func(n int) string { return strings.Repeat("a", n) }, "f:1:1: error: a name may be at most 128 bytes long"},
		{
			64 << 10, func(n int) string {
				return "A" + strings.Repeat(" ", n-1)
			}, "f:1:65537: error: a cost may be at most 64 KiB long",
		},
		{31, func(n int) string { return function(loop("i", "m"+strings.Repeat("*m", n), "call A()")) },
			"f:1:13: error: the cost is too hard to solve: its polynomial has a degree above 32"},
	} {
		if _, found := parseOpen(test.make(test.most)); len(found) > 0 {
			t.Errorf("just within %q: %v", test.want, found)
		}
		cost, found := parseOpen(test.make(test.most + 1))
		if cost != nil || len(found) != 1 || !strings.HasPrefix(found.String(), test.want) {
			t.Errorf("got\n%v\nwant\n%s", found, test.want)
		}
	}
}

// hostile holds texts that would take long to read, solve or evaluate, each with the reason for refusing it.
var hostile = []struct{ name, text, want string }{
	{
		"cases that double", function(loop("i", "m",
			loop("j", "m", nest("if (i + j != #*r) {", "call A()", 40)))), "more than 200000 steps",
	},
	{
		"terms that multiply",
		"(" + numbered("p#,", 40) + ") => {" +
			loop("i", strings.Repeat("("+numbered("p# + ", 40)+"1)*", 8)+"1", "call A()") + "}",
		"more than 200000 steps",
	},
	{
		"numbers that grow", function(loop("i", strings.Repeat(strings.Repeat("9", 30)+"*", 400)+"m",
			"call A()")), "more than 1024 bits",
	},
	{
		"one count used often",
		function(
			loop("i", "m*m*m + r*r*r + m*r", loop("j", "i", strings.Repeat("if (m) { call A() if (j) { call A() } }", 1000))),
		),
		"more than 10000 terms and factors",
	},
	{"a chain of else if", function(strings.Repeat("if (m) {} else ", 4000) + "{}"), "deeper than 64"},
	{"signs", strings.Repeat("-", syntax.MaxSize), "deeper than 64"},
	{"one dashed word", strings.Repeat("m-", syntax.MaxSize/2), "at most 500 operators"},
	{"a dashed word after a mistake", "A " + strings.Repeat("m-", syntax.MaxSize/2-1), "or the end of the cost"},
	{"a line of calls", "() => { if " + strings.Repeat("call ", 13000) + "{", `expected "("`},
}

func TestHostileInputIsRefused(t *testing.T) {
	for _, test := range hostile {
		if cost, found := parseOpen(test.text); cost != nil || !strings.Contains(found.String(), test.want) {
			t.Errorf("%s: got %.300v, want %q", test.name, found, test.want)
		}
	}
}

// BenchmarkParse has the longest ordinary function as its baseline.
func BenchmarkParse(b *testing.B) {
	run := func(name, text string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				parseOpen(text)
			}
		})
	}
	run("64 KiB of calls", function(strings.Repeat("call A(m)\n", 6500)))
	for _, test := range hostile {
		run(test.name, test.text)
	}
}

func TestTypedFormsSayWhatToWrite(t *testing.T) {
	_, found := parse(`// "service Z:" in a comment is none
struct Order { size: int }
service A: (string) -> bool;
fn main(m: int) -> void {
  let n = 2; in
  for (i in (0, m)) { call A("text"); }
}`)
	want := []string{
		"2:1 structs", "3:1 declarations of services", "4:1 named functions", "5:3 variables",
		`6:3 loops without "range"`, "6:30 strings",
	}
	if len(found) != len(want) {
		t.Fatal(found)
	}
	for i, d := range found {
		where, what, _ := strings.Cut(want[i], " ")
		if d.Pos.String() != "f:"+where || !strings.HasSuffix(d.Message, what) || d.Suggestion == "" {
			t.Errorf("got %v, want %s", d, want[i])
		}
	}
	if _, found := parse("(m: int) => {}"); !strings.Contains(found.String(), `"(a, b) => {"`) {
		t.Error(found)
	}
	if cost, found := parse("(fn, let, service) => { if (let) { call A(fn, service) } }"); cost == nil {
		t.Error(found)
	}
}
