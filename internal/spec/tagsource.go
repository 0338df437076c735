package spec

import (
	"errors"
	"fmt"
	"slices"

	"tappet/internal/source"
)

// TagSource is a part of a call that may name its tag.
type TagSource string

// The header x-tapp-tag, the query parameter tag, and the field tag of a JSON body.
const (
	TagFromHeader TagSource = "header"
	TagFromQuery  TagSource = "query"
	TagFromBody   TagSource = "body"
)

// TagSources returns the parts of a call that may name its tag.
func TagSources() []TagSource { return []TagSource{TagFromHeader, TagFromQuery, TagFromBody} }

var tagSourceType = source.OneOf(TagSources()...)

var tagFromType = source.Type[[]TagSource]{
	Doc:    "a list of " + tagSourceType.Doc,
	Schema: tagSourceType.Schema.OrList(),
	Read:   readTagFrom,
	Check:  func(_ string, sources []TagSource) error { return checkTagFrom(sources) },
}

func readTagFrom(d *source.Decoder, sources *[]TagSource, field source.Field) {
	items := field.Each()
	if len(items) == 0 {
		d.Refuse(field, "", "at least one of header, query, body")
	}
	*sources = nil
	for _, item := range items {
		switch from := source.Word(d, item, TagSources()...); {
		case slices.Contains(*sources, from):
			d.Errorf(item.Value.Pos, "", "tag_from lists %q twice", from)
		case from != "":
			*sources = append(*sources, from)
		}
	}
}

func checkTagFrom(sources []TagSource) error {
	if len(sources) == 0 {
		return errors.New("tag_from is empty")
	}
	for i, from := range sources {
		if !slices.Contains(TagSources(), from) || slices.Contains(sources[:i], from) {
			return fmt.Errorf("tag_from takes header, query and body, each at most once, found %q", sources)
		}
	}
	return nil
}
