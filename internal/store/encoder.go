package store

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"tappet/internal/spec"
	"tappet/internal/spec/features"
)

// ReleaseEncoder is Encode for a series of documents that each hold a release. It encodes the functions only when they
// differ from the last one's: most changes are to the script, and most bytes are the functions'.
// It is not safe for concurrent use, and its zero value is ready.
type ReleaseEncoder struct {
	functions map[string]spec.Function
	text      []byte
	features  []string
}

// Encode returns the document that wrap makes of the release, which may be nil. The release must come first in it.
func (e *ReleaseEncoder) Encode(release *Release, wrap func(*Release) any) ([]byte, error) {
	if release == nil || release.Functions == nil {
		return Encode(wrap(release))
	}
	if !reflect.DeepEqual(e.functions, release.Functions) {
		text, err := json.Marshal(release.Functions)
		if err != nil {
			return nil, err
		}
		*e = ReleaseEncoder{release.Functions, text, features.Needed(release.Functions)}
	}
	bare := *release
	bare.Functions = nil
	value := wrap(&bare)
	document, err := encode(value, features.Union(features.Needed(value), e.features))
	if err != nil {
		return nil, err
	}
	// No string can hold this text, since its quotes would be escaped there.
	const key = `"functions":`
	before, after, _ := bytes.Cut(document, []byte(key+"null"))
	return slices.Concat(before, []byte(key), e.text, after), nil
}
