package source

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestInvisibleCharactersAreNamed(t *testing.T) {
	const warning = ": warning: found the invisible character "
	for text, want := range map[string]string{
		"a\u200b: 1":             "f:1:2" + warning + "U+200B (ZERO WIDTH SPACE)",
		"é: 3\u00ad0s":           "f:1:5" + warning + "U+00AD (SOFT HYPHEN)",
		"a: '1\u202f000'":        "f:1:6" + warning + "U+202F (NARROW NO-BREAK SPACE)",
		"a: |\n  x # \u200e":     "f:2:7" + warning + "U+200E (LEFT-TO-RIGHT MARK)",
		"a: 1\u00a0# comment":    "f:1:5" + warning + "U+00A0 (NO-BREAK SPACE)",
		"-\u3164a":               "f:1:2" + warning + "U+3164 (HANGUL FILLER)",
		"a: 5µ\ufe0fs":           "f:1:6" + warning + "U+FE0F (VARIATION SELECTOR-16)",
		"a: e\u0301\u200de":      "f:1:6" + warning + "U+200D (ZERO WIDTH JOINER)",
		"a: 🙂\u200dx":            "f:1:5" + warning + "U+200D (ZERO WIDTH JOINER)",
		"a: x\U000e0041":         "f:1:5" + warning + "U+E0041 (TAG LATIN CAPITAL LETTER A)",
		"a: x\u2065":             "f:1:5" + warning + "U+2065\n",
		"a:\u00a01\n\nb: 2":      "f:1:3: error: not valid YAML: mapping values are not allowed in this context\n  replace the non-breaking",
		"a:\u2060 1\nb: 2":       "f:1:3: error: not valid YAML: mapping values are not allowed in this context\n  delete the invisible",
		"a:\n\u2003b: 1":         "f:2:1: error: the line is indented with the invisible character U+2003 (EM SPACE)",
		"a: 1\n\ufeffb: 2":       "f:2:1: error: the invisible character U+FEFF (ZERO WIDTH NO-BREAK SPACE) is not allowed",
		"a: 1 # \x1b[0m":         "f:1:8: error: the invisible character U+001B (a control character) is not allowed",
		"a: \u200b\u200b\u2060b": "f:1:6" + warning + "U+2060 (WORD JOINER)",
	} {
		if _, found := read(text); !strings.Contains(found.String(), want) {
			t.Errorf("%+q: want %q, got\n%s", text, want, found)
		}
	}
}

func TestInvisibleCharactersThatAreMeant(t *testing.T) {
	for _, text := range []string{
		"a: 1 # 10\u00a0km\u200b",
		`a: "10\u00A0km"`,
		"a: 👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 ‼\ufe0f ©\ufe0f",
		"a: 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
		"a: می\u200cروم",
		"a: क्\u200dष",
		"a: 葛\U000e0100",
	} {
		if _, found := read(text); len(found) > 0 {
			t.Errorf("%+q:\n%s", text, found)
		}
	}
}

func TestFirstInvisibleTellsLittleOfASecret(t *testing.T) {
	for text, want := range map[string]string{
		"one\r\ntw\u200bo\u00a0": "f:2:3: warning: found the invisible character U+200B (ZERO WIDTH SPACE)\n  " + InvisibleHint,
		"plain\tand clean\r\n":   "",
		"binary\x01\xff":         "",
		"binary\x01\x00":         "",
	} {
		if got := FirstInvisible(File{Name: "f", Text: text}).String(); got != want {
			t.Errorf("%+q: got %q, want %q", text, got, want)
		}
	}
}

// A warning about an invisible character points at that character.
func FuzzInvisible(f *testing.F) {
	f.Add("a:\u00a01\r\nb: [é\u200d, '\u3164'] # \u200b")
	f.Add("\ufeff- 👩\u200d💻\ufe0f\r-\u2060x\xff")
	f.Fuzz(func(t *testing.T, text string) {
		_, found := read(text)
		lines := strings.Split(normalize(text), "\n")
		if utf8.ValidString(text) {
			found = append(found, FirstInvisible(File{Text: normalize(text)})...)
		}
		for _, d := range found {
			if d.Suggestion != InvisibleHint {
				continue
			}
			if r := []rune(lines[d.Line-1])[d.Column-1]; !isInvisible(r) || !strings.Contains(d.Message, fmt.Sprintf("%U", r)) {
				t.Errorf("%U is at %s", r, d)
			}
		}
	})
}
