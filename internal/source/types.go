package source

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Type says which values a Key takes.
type Type[V any] struct {
	// Doc describes them for the reference, in Markdown.
	Doc    string
	Schema Schema
	// Read decodes a field and reports its mistakes. It is nil if reading needs more than the field, such as other
	// files, and the reader of the whole file then does it.
	Read func(d *Decoder, into *V, field Field)
	// Check applies the same bounds to a value that arrived as JSON. Nil allows any.
	Check func(key string, value V) error
	// Format writes a value as YAML. Nil means fmt.Sprint.
	Format func(V) string
}

// CheckedBy returns the type with another Check.
func (t Type[V]) CheckedBy(check func(key string, value V) error) Type[V] {
	t.Check = check
	return t
}

// Whole is an integer within bounds.
func Whole(bounds Range[int]) Type[int] {
	return Type[int]{
		Doc:    bounds.Text,
		Schema: Schema{"type": "integer", "minimum": bounds.Min, "maximum": bounds.Max},
		Read:   func(d *Decoder, into *int, f Field) { *into = d.Whole(f, bounds) },
		Check:  bounds.Check,
	}
}

// Number is a number within bounds, which may have a fraction.
func Number(bounds Range[float64]) Type[float64] {
	return Type[float64]{
		Doc:    bounds.Text,
		Schema: Schema{"type": "number", "minimum": bounds.Min, "maximum": bounds.Max},
		Read:   func(d *Decoder, into *float64, f Field) { *into = d.Number(f, bounds) },
		Check:  bounds.Check,
	}
}

// Percentage is a number within bounds, with an optional % sign.
func Percentage(bounds Range[float64]) Type[float64] {
	return Type[float64]{
		Doc:    bounds.Text,
		Schema: Schema{"type": []string{"string", "number"}, "pattern": "^[0-9.]+%?$", "examples": []string{"50%"}},
		Read:   func(d *Decoder, into *float64, f Field) { *into = d.Percentage(f, bounds) },
		Check:  bounds.Check,
	}
}

// Duration is a length of time within bounds.
func Duration(bounds Range[time.Duration]) Type[time.Duration] {
	withUnit := StringSchema.With("pattern", "^(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$")
	example := min(max(30*time.Second, bounds.Min), bounds.Max)
	return Type[time.Duration]{
		Doc:    bounds.Text,
		Schema: AnyOf(withUnit, Schema{"const": 0}).With("examples", []string{formatDuration(example)}),
		Read:   func(d *Decoder, into *time.Duration, f Field) { *into = d.Duration(f, bounds) },
		Check:  bounds.Check,
		Format: formatDuration,
	}
}

// OneOf is a word from a fixed list.
func OneOf[V ~string](words ...V) Type[V] {
	return Type[V]{
		Doc:    listWords(asStrings(words)...),
		Schema: Schema{"enum": words},
		Read:   func(d *Decoder, into *V, f Field) { *into = Word(d, f, words...) },
		Check: func(key string, value V) error {
			if !slices.Contains(words, value) {
				return fmt.Errorf("%s takes one of %q, found %q", key, words, value)
			}
			return nil
		},
	}
}

func listWords(words ...string) string { return "`" + strings.Join(words, "`, `") + "`" }

// Boolean is true or false.
func Boolean() Type[bool] {
	return Type[bool]{
		Doc:    listWords("true", "false"),
		Schema: Schema{"type": "boolean"},
		Read:   func(d *Decoder, into *bool, f Field) { *into = d.Boolean(f) },
	}
}

// Either is one of two words, kept as false for the first and true for the second.
func Either(no, yes string) Type[bool] {
	return Type[bool]{
		Doc:    listWords(no, yes),
		Schema: Schema{"enum": []string{no, yes}},
		Read:   func(d *Decoder, into *bool, f Field) { *into = Word(d, f, no, yes) == yes },
		Format: func(value bool) string {
			if value {
				return yes
			}
			return no
		},
	}
}

// AnyText is a scalar, taken as written, that check allows. A nil check allows all.
func AnyText(doc string, check func(string) error) Type[string] {
	t := Type[string]{
		Doc:    doc,
		Schema: TextSchema,
		Read:   func(d *Decoder, into *string, f Field) { *into = d.CheckedText(f, check) },
	}
	if check != nil {
		t.Check = func(_, text string) error { return check(text) }
	}
	return t
}

// String is AnyText for values that YAML never takes for numbers, such as URLs. Its schema says so.
func String(doc string, check func(string) error) Type[string] {
	t := AnyText(doc, check)
	t.Schema = StringSchema
	return t
}

// ListOf is a list of at least one item, or a lone item.
func ListOf[V any](doc string, item Type[V]) Type[[]V] {
	return Type[[]V]{
		Doc:    doc,
		Schema: item.Schema.OrList(),
		Read: func(d *Decoder, into *[]V, f Field) {
			items := d.Some(f)
			*into = make([]V, len(items))
			for i, field := range items {
				item.Read(d, &(*into)[i], field)
			}
		},
		Check: func(key string, values []V) (err error) {
			for i := 0; i < len(values) && item.Check != nil && err == nil; i++ {
				err = item.Check(key, values[i])
			}
			return err
		},
	}
}

// Optional is t behind a pointer, for a key whose zero differs from leaving it out.
func Optional[V any](t Type[V]) Type[*V] {
	optional := Type[*V]{
		Doc:    t.Doc,
		Schema: t.Schema,
		Read: func(d *Decoder, into **V, f Field) {
			*into = new(V)
			t.Read(d, *into, f)
		},
	}
	if t.Check != nil {
		optional.Check = func(key string, value *V) error { return t.Check(key, *value) }
	}
	return optional
}

// Block is a mapping with keys of its own. The example is shown for a value that is no mapping.
func Block[V any](keys Keys[V], example string) Type[V] {
	return Type[V]{
		Doc:    "a mapping",
		Schema: Object(keys.Info()).OrBlank(),
		Read: func(d *Decoder, into *V, f Field) {
			fields, _ := d.Mapping(f, example)
			keys.Read(d, into, fields)
		},
		Check: func(_ string, value V) error { return keys.Check(&value) },
	}
}
