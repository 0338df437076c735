package syntax

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"tappet/internal/source"
)

func TestMain(m *testing.M) {
	// The properties try the same cases on every run, unless -rapid.seed says otherwise.
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestCommentsStayWithTheirLines(t *testing.T) {
	const text = `# heading

# about a
a: # beside a
  # about the block
  - strategy: random # beside the strategy
    workers:
      - v # beside v
      # about w
      - w
  # closes a
b: [{workers: "x # y"}]
# the end
`
	const want = `# heading

# about a
- a: # beside a
    - workers:
        - wrk: v # beside v
        # about w
        - wrk: w
      # about the block
      strategy: random # beside the strategy
    # closes a

- b:
    - workers:
        - wrk: "x # y"

# the end
`
	if got, found := Format(source.File{Text: text}); got != want {
		t.Errorf("%s%s", cmp.Diff(want, got), found)
	}
}

// author writes a valid script, with a drawn spelling for each part, and numbered comments.
type author struct {
	*rapid.T
	text     strings.Builder
	comments []string
}

func (a *author) pick(options ...string) string { return rapid.SampledFrom(options).Draw(a.T, "") }
func (a *author) upTo(n int) int                { return rapid.IntRange(1, n).Draw(a.T, "") }

func (a *author) comment() string {
	a.comments = append(a.comments, fmt.Sprintf("# note %d: it's [odd.", len(a.comments)))
	return a.comments[len(a.comments)-1]
}

// line writes text at an indentation, unless it is empty.
func (a *author) line(indent int, text string) {
	if text == "" {
		return
	}
	switch a.upTo(8) {
	case 6:
		a.text.WriteString(strings.Repeat(" ", a.upTo(12)-1) + a.comment() + a.pick("\n", "\n\n"))
	case 7:
		text += " " + a.comment()
	case 8:
		a.text.WriteString("\n")
	}
	a.text.WriteString(strings.Repeat(" ", indent) + text + "\n")
}

func (a *author) label() string {
	return a.pick("w", "007", "yes", "più", "a b", `"a: b"`, `'it''s'`, `"#1"`, `"null"`, `"set"`, `'a\b'`, `"!x"`)
}

func (a *author) strategy() string {
	return a.pick("", "strategy: random", "Strategy: best-first", "strategy: next-coprime", "strategy: min_latency")
}

func (a *author) conditions(indent int) {
	if a.upTo(4) < 4 {
		a.line(indent, a.pick("", "invalidate: overload",
			"invalidate: capacity_used 12.5%", "invalidate: {max_latency: 3ms, capacity_used: 9}"))
		return
	}
	dash := a.pick("- ", "  ")
	a.line(indent, "invalidate:")
	a.line(indent, dash+"max_concurrent_invocations: 4")
	a.line(indent, a.pick("", dash+"capacity_used: 80"))
}

func (a *author) block(dash int) {
	if a.upTo(2) == 1 {
		a.line(dash, "- workers:")
	} else {
		a.line(dash, "- controller: "+a.label())
		a.line(dash+2, a.pick("", "topology_tolerance: same", "topology_tolerance: None"))
		a.line(dash+2, "workers:")
	}
	indent := dash + 1 + a.upTo(3)
	for range a.upTo(3) {
		switch a.upTo(3) {
		case 1:
			a.line(indent, "- "+a.pick(a.label(), "*"))
		case 2:
			a.line(indent, a.pick("- wrk: ", "- wrk : ")+a.label())
			a.conditions(indent + 2)
		case 3:
			a.line(indent, a.pick("- set:", "- set: "+a.label(), `- label: "*edge"`))
			a.line(indent+2, a.strategy())
			a.conditions(indent + 2)
		}
	}
	a.line(dash+2, a.strategy())
	a.conditions(dash + 2)
	a.line(dash+2, a.pick("", "affinity: [t0, !t1]", "affinity: t0"))
}

func (a *author) script() string {
	for i := range a.upTo(3) {
		a.line(0, a.pick("", "---"))
		a.line(0, fmt.Sprintf("- t%d:", i))
		dash := 1 + a.upTo(3)
		for range a.upTo(3) {
			a.block(dash)
		}
		prefix := a.pick("  ", strings.Repeat(" ", dash), strings.Repeat(" ", dash)+"- ")
		for _, option := range []string{a.strategy(), a.pick("", "followup: fail", "followup: default")} {
			if option != "" {
				a.line(0, prefix+option)
			}
		}
	}
	return a.text.String()
}

func TestFormatKeepsMeaningAndComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := author{T: t}
		text := a.script()
		if _, found := parseText(text); len(found) > 0 {
			t.Fatalf("%s\nin\n%s", found, text)
		}
		formatted := checkFormat(t, text)
		for _, comment := range a.comments {
			if strings.Count(formatted, comment) != 1 {
				t.Fatalf("%q is not there once in\n%s", comment, formatted)
			}
		}
	})
}

// checkFormat formats a valid script, and checks that the result is plain YAML, means the same, and is final.
func checkFormat(t interface{ Fatalf(string, ...any) }, text string) string {
	formatted, found := Format(source.File{Name: "f", Text: text})
	if found.HasErrors() {
		t.Fatalf("%s\nin\n%s", found, text)
	}
	if err := yaml.Unmarshal([]byte(formatted), new(any)); err != nil {
		t.Fatalf("%v in\n%s", err, formatted)
	}
	before, _ := parseText(text)
	after, _ := parseText(formatted)
	if diff := cmp.Diff(meaning(before), meaning(after)); diff != "" {
		t.Fatalf("the meaning of\n%s\nchanged:\n%s", text, diff)
	}
	if again, _ := Format(source.File{Name: "f", Text: formatted}); again != formatted {
		t.Fatalf("%s\nwas formatted as\n%s\nand then as\n%s", text, formatted, again)
	}
	return formatted
}
