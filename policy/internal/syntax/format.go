package syntax

import (
	"reflect"
	"slices"

	"tappet/internal/source"
)

// Format rewrites a file in the canonical spelling, with all its comments and without the defaults that it leaves out.
// Aliases are written out, and documents joined. A file of comments alone, as a folder may hold, stays one.
// If there are errors, the text is empty.
func Format(file source.File) (string, source.Diagnostics) {
	before := parseAlone(file)
	if before.report.Errors() > 0 {
		return "", before.report.Diagnostics()
	}
	text := withComments(printTags(before.tags), before.text)
	after := parseAlone(source.File{Name: file.Name, Text: text})
	const hint = "the file is valid, and can be used as it is"
	whole := (source.Pos{File: file.Name})
	switch {
	case after.report.Errors() > 0:
		found := after.report.Diagnostics()
		first := found[slices.IndexFunc(found, func(d source.Diagnostic) bool { return d.Severity == source.Error })]
		before.errorf(whole, hint, "cannot format: the result would not load: %s", first.Message)
	case !reflect.DeepEqual(meaning(before.script()), meaning(after.script())):
		before.errorf(whole, hint, "cannot format: the result would mean something else")
	case !slices.Equal(sortedComments(before.text), sortedComments(after.text)):
		before.errorf(whole, hint, "cannot format: the result would lose a comment")
	default:
		return text, before.report.Diagnostics()
	}
	return "", before.report.Diagnostics()
}

func parseAlone(file source.File) *parser {
	p := &parser{tagPos: map[string]source.Pos{}}
	p.file(file)
	return p
}

// meaning clears the script's positions, and returns it.
func meaning(script *Script) *Script {
	var none source.Pos
	for _, tag := range script.Tags {
		tag.Pos = none
		tag.StrategyPos = none
		tag.FollowupPos = none
		for i := range tag.Blocks {
			block := &tag.Blocks[i]
			block.Pos = none
			block.ControllerPos = none
			block.StrategyPos = none
			block.AffinityPos = none
			for j := range block.Items {
				item := &block.Items[j]
				item.Pos = none
				item.StrategyPos = none
				item.MaxLatencyPos = none
			}
		}
	}
	return script
}
