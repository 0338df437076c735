package source

import (
	_ "embed"
	"fmt"
	"strings"
	"unicode"
)

// runeNames is what golang.org/x/text/unicode/runenames calls the invisible characters. That package would add 1 MB
// to tappet-invoker, so only a test imports it: "go test ./internal/source -update" writes the file.
//
//go:embed runenames.txt
var runeNames string

// describeRune gives a code point and, if it is invisible, its name: "U+00A0 (NO-BREAK SPACE)".
func describeRune(r rune) string {
	code := fmt.Sprintf("%U", r)
	if unicode.IsControl(r) {
		// Unicode gives these no name.
		return code + " (a control character)"
	}
	_, rest, named := strings.Cut(runeNames, code+" ")
	if !named {
		return code
	}
	name, _, _ := strings.Cut(rest, "\n")
	return code + " (" + name + ")"
}
