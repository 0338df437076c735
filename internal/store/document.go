package store

import (
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNewerFormat means that a later Tappet wrote the document.
var ErrNewerFormat = errors.New("written by a newer Tappet")

type document[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Encode returns value as a JSON document that states its format.
func Encode(value any) ([]byte, error) {
	return json.Marshal(document[any]{Format, value})
}

// Decode reads a document that Encode made.
func Decode(data []byte, value any) error {
	var doc document[json.RawMessage]
	switch err := json.Unmarshal(data, &doc); {
	case err != nil:
		return fmt.Errorf("not a Tappet document: %w", err)
	case doc.Format < 1:
		return errors.New("not a Tappet document: it states no format")
	case doc.Format > Format:
		return fmt.Errorf("%w, in format %d, and this one reads up to format %d: upgrade it",
			ErrNewerFormat, doc.Format, Format)
	}
	return json.Unmarshal(doc.Data, value)
}
