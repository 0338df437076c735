package manual

import (
	"regexp"
	"strings"
	"testing"
)

// step is a command with the output that is shown for it, or a file to save.
type step struct {
	command, shown string
	file, content  string
}

var (
	block  = regexp.MustCompile("(?ms)(?:Save this as `([^`]+)`:\n\n)?^```(\\w*)\n(.*?)^```")
	prompt = regexp.MustCompile(`(?m)^\$ `)
)

func stepsOf(t *testing.T, page string) (steps []step) {
	for _, match := range block.FindAllStringSubmatch(page, -1) {
		switch file, language, text := match[1], match[2], match[3]; {
		case file != "":
			steps = append(steps, step{file: file, content: text})
		case language == "console":
			for _, part := range prompt.Split(text, -1)[1:] {
				command, shown, _ := strings.Cut(part, "\n")
				steps = append(steps, step{command: command, shown: shown})
			}
		case language != "yaml":
			t.Errorf("nothing checks this block:\n%s", text)
		}
	}
	return steps
}

// isShown compares an output with what a page shows. "..." is any text within a line, or alone any lines.
func isShown(output, shown string) bool {
	pattern := ""
	for line := range strings.Lines(squeeze(shown)) {
		if line == "...\n" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		}
	}
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(squeeze(output))
}

func squeeze(text string) (squeezed string) {
	for line := range strings.Lines(text) {
		squeezed += strings.Join(strings.Fields(line), " ") + "\n"
	}
	return squeezed
}

func TestOutputsAreComparedWhole(t *testing.T) {
	const output = "ran on  edge-1 in 3 ms\nsecond\n"
	for shown, want := range map[string]bool{
		"ran on edge-1 in ... ms\nsecond\n": true, "...\nsecond\n...\n": true,
		"ran on edge-2 in ... ms\nsecond\n": false, "ran on ...\n": false, "second\n": false, "": false,
	} {
		if isShown(output, shown) != want {
			t.Errorf("%q: want %t", shown, want)
		}
	}
}
