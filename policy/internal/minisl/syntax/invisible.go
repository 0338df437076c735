package syntax

import (
	"strings"

	"tappet/internal/source"
)

// warnOfInvisible passes over comments, except one that looks like a tag's: an invisible character would void that.
func warnOfInvisible(name, text string, report *source.Report) {
	for i, line := range strings.Split(text, "\n") {
		code, _, _ := strings.Cut(line, "//")
		if tagComment.MatchString(source.WithoutInvisible(line[len(code):])) {
			code = line
		}
		report.WarnOfInvisible(name, i+1, code)
	}
}
