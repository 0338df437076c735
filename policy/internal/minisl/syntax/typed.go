package syntax

import (
	"regexp"
	"slices"
	"strings"

	"tappet/internal/source"
)

// typedForms are those of the language that the cost paper's own compiler reads. None can stand in a valid cost.
var typedForms = []struct {
	pattern       *regexp.Regexp
	what, instead string
}{
	{
		regexp.MustCompile(`\bservice\s+[\w.-]+\s*:`), "declarations of services",
		`delete the line: "call NAME(...)" is enough, and tappet.yaml lists the services`,
	},
	{
		regexp.MustCompile(`\bstruct\s+\w+\s*\{`), "structs",
		"delete it, and make a parameter of each field that a guard or a loop needs",
	},
	{
		regexp.MustCompile(`\bfn\s+\w+\s*\(`), "named functions",
		`write one function with no name and no types: "(a, b) => {" for "fn main(a: int, b: int) -> void {"`,
	},
	{
		regexp.MustCompile(`(?m)^\s*\([\w\s,]*\w\s*:`), "types",
		`name the parameters alone: "(a, b) => {" for "(a: int, b: int) => {"`,
	},
	{
		regexp.MustCompile(`\blet\s+\w+\s*[:=]`), "variables",
		"write the value where it is used, and keep each call as a statement",
	},
	{
		regexp.MustCompile(`\bfor\s*\(\s*\w+\s+in\s*\(`), `loops without "range"`,
		`write "for (i in range(0, n))"`,
	},
	{
		regexp.MustCompile(`"[^"\n]*"`), "strings",
		"leave it out of a call, whose arguments cost nothing; in a guard, use a parameter that is true or false",
	},
}

// refuseTyped reports the first use of each typed form. The errors of a parse would only echo those.
func refuseTyped(start source.Pos, text string, report *source.Report) {
	code := comment.ReplaceAllStringFunc(text, func(c string) string { return strings.Repeat(" ", len(c)) })
	uses := map[int]int{}
	var offsets []int
	for i, form := range typedForms {
		if found := form.pattern.FindStringIndex(code); found != nil {
			offset := found[1] - len(strings.TrimSpace(code[found[0]:found[1]]))
			uses[offset] = i
			offsets = append(offsets, offset)
		}
	}
	slices.Sort(offsets)
	for _, offset := range offsets {
		form := typedForms[uses[offset]]
		report.Errorf(after(start, text[:offset]), form.instead, "Tappet's miniSL has no %s", form.what)
	}
}
