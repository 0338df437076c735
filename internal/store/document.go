package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"

	"tappet/internal/spec/features"
	"tappet/internal/util/atomicfile"
)

// A document states its format. Format 1 has the first release's fields, and that release drops any other unseen.
// So a document that uses a later field is in format 2, which that release refuses, and lists its features.
const (
	plainFormat   = 1
	featureFormat = 2
)

// ErrNewerFormat means that a later Tappet wrote the document, and that reading it here would lose part of it.
var ErrNewerFormat = errors.New("written by a newer Tappet")

type document[T any] struct {
	Format   int      `json:"format"`
	Features []string `json:"features,omitempty"`
	Data     T        `json:"data"`
}

// Encode returns value as a JSON document, in the oldest format that can hold it.
func Encode(value any) ([]byte, error) { return encode(value, features.Needed(value)) }

func encode(value any, needed []string) ([]byte, error) {
	doc := document[any]{Format: plainFormat, Features: needed, Data: value}
	if len(doc.Features) > 0 {
		doc.Format = featureFormat
	}
	return json.Marshal(doc)
}

// Decode reads a document that Encode made, whole or not at all. After an error, value must not be used.
func Decode(data []byte, value any) error {
	var doc document[json.RawMessage]
	if err := json.Unmarshal(data, &doc); err != nil {
		return fmt.Errorf("not a Tappet document: %w", err)
	}
	if doc.Format < plainFormat {
		return errors.New("not a Tappet document: it states no format")
	}
	if doc.Format > featureFormat {
		return fmt.Errorf("%w, in format %d, and this one reads up to format %d: upgrade it",
			ErrNewerFormat, doc.Format, featureFormat)
	}
	if missing := features.Missing(doc.Features, features.Known(reflect.TypeOf(value))); len(missing) > 0 {
		return fmt.Errorf("%w, with the features %q, which this one lacks: upgrade it", ErrNewerFormat, missing)
	}
	decoder := json.NewDecoder(bytes.NewReader(doc.Data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(value)
	// An unknown field has no error type of its own. It is the one fault that a lenient reading forgives.
	if err != nil && json.Unmarshal(doc.Data, value) == nil {
		return fmt.Errorf("%w (%w): upgrade it", ErrNewerFormat, err)
	}
	return err
}

// ReadFile decodes the document in a file. If there is none, the error matches fs.ErrNotExist.
func ReadFile(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return Decode(data, value)
}

// WriteFile replaces a file with a document, atomically. It is private, since functions' environments may hold secrets.
func WriteFile(path string, value any) error {
	data, err := Encode(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
