package syntax

import (
	"fmt"
	"strings"

	"tappet/internal/source"
)

const exampleTag = "for example:\n- default:\n    - workers:\n        - set:"

// Parse reads files as one script. The script is never nil: if there are errors, it holds what could be read.
func Parse(files []source.File) (*Script, source.Diagnostics) {
	p := parse(files)
	return p.script(), p.report.Diagnostics()
}

type parser struct {
	report source.Report
	tags   []writtenTag
	tagPos map[string]source.Pos

	// text is the file being read, and dashed holds its lines that repairLayout made into list items.
	text   *source.Text
	dashed map[int]bool
	// tagName is the tag being read, if any.
	tagName string
}

func parse(files []source.File) *parser {
	p := &parser{tagPos: map[string]source.Pos{}}
	size := 0
	for _, file := range files {
		size += len(file.Text)
		if size > source.MaxSize {
			p.errorf(source.Pos{File: file.Name}, "", "the script is larger than 8 MiB")
			break
		}
		p.file(file)
	}
	if len(files) > 0 && len(p.tags) == 0 && p.report.Errors() == 0 {
		p.errorf(source.Pos{File: files[0].Name, Line: 1, Column: 1},
			"write at least one, "+exampleTag, "the script has no tags")
	}
	p.checkDefaultSpelling()
	return p
}

func (p *parser) script() *Script {
	script := &Script{}
	for _, tag := range p.tags {
		script.Tags = append(script.Tags, tag.resolve())
	}
	return script
}

func (p *parser) file(file source.File) {
	p.text = source.Decode(file, &p.report)
	if p.text == nil {
		return
	}
	if p.text.IsEmpty() {
		// Editors empty a file before they write it, and a reload in between must not drop its tags.
		p.errorf(source.Pos{File: file.Name, Line: 1, Column: 1},
			"delete it, or write a tag, "+exampleTag, "the file is empty")
		return
	}
	var readable bool
	if p.dashed, readable = repairLayout(p.text, &p.report); !readable {
		return
	}
	documents, _ := p.text.Documents(&p.report)
	for _, document := range documents {
		p.document(document)
	}
}

func (p *parser) document(root *source.Node) {
	switch root.Kind {
	case source.Mapping:
		p.tagsOf(root, false)
	case source.List:
		for _, item := range root.Items {
			if len(item.Fields) == 0 {
				p.errorf(item.Pos, "write the tag's name and a colon, "+exampleTag, "expected a tag, found %s", item)
				continue
			}
			p.tagsOf(item, true)
		}
	default:
		p.errorf(root.Pos, "a script is a list of tags, "+exampleTag, "expected tags, found %s", root)
	}
}

// tagsOf reads a mapping from tags to their blocks. If it holds one tag, that tag's options may sit beside it.
func (p *parser) tagsOf(mapping *source.Node, isListItem bool) {
	var tags, options []source.Field
	for _, field := range mapping.Fields {
		if isTagOption(keyword(field.Key.Text)) {
			options = append(options, field)
		} else {
			tags = append(tags, field)
		}
	}
	if isListItem && len(tags) > 1 {
		tags, options = p.splitListItem(tags, options)
	}
	if len(tags) != 1 {
		for _, stray := range options {
			p.errorf(
				stray.Key.Pos,
				`indent it to the dashes of its tag's blocks; a tag cannot be called "strategy" or "followup"`,
				"%s belongs to no one tag",
				stray.Key,
			)
		}
		options = nil
	}
	for _, tag := range tags {
		p.tag(tag, options)
	}
}

// splitListItem tells a second tag, which lacks its dash, from a misspelt or misplaced option of the first.
func (p *parser) splitListItem(fields, options []source.Field) (tags, allOptions []source.Field) {
	for _, field := range fields {
		_, isKey := homes[keyword(field.Key.Text)]
		isOption := field.Value.Kind == source.Scalar || isKey
		switch {
		case isOption && (len(tags) > 0 || field != fields[len(fields)-1]):
			options = append(options, field)
			continue
		case len(tags) > 0:
			p.errorf(field.Key.Pos, `start each tag with "- "`, "the tag %s shares a list item with %s", field.Key, tags[0].Key)
		}
		tags = append(tags, field)
	}
	return tags, options
}

// checkDefaultSpelling warns because keywords may be in any case, and "default" looks like one.
func (p *parser) checkDefaultSpelling() {
	if _, ok := p.tagPos[DefaultTag]; ok {
		return
	}
	for _, tag := range p.tags {
		if strings.EqualFold(tag.name, DefaultTag) {
			p.report.Warnf(tag.pos, `did you mean "default"?`,
				"tag %q is not the default tag, since tags are case-sensitive", tag.name)
		}
	}
}

func (p *parser) errorf(pos source.Pos, suggestion, format string, args ...any) {
	p.report.Errorf(pos, suggestion, "%s"+format, append([]any{p.context()}, args...)...)
}

func (p *parser) warnf(pos source.Pos, suggestion, format string, args ...any) {
	p.report.Warnf(pos, suggestion, "%s"+format, append([]any{p.context()}, args...)...)
}

func (p *parser) context() string {
	if p.tagName == "" {
		return ""
	}
	return fmt.Sprintf("tag %.*q: ", source.MaxName, p.tagName)
}
