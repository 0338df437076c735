package source

import "maps"

// Schema is a JSON Schema (draft 7), or a part of one. Schemas share their parts, so none is ever changed.
type Schema map[string]any

// Schemas of scalars. YAML reads 007 and true as other types, but as text or as a name they stay as written.
var (
	StringSchema = Schema{"type": "string"}
	TextSchema   = Schema{"type": []string{"string", "number", "boolean"}}
	NameSchema   = TextSchema.With("minLength", 1).With("maxLength", MaxName)
)

// With returns a copy that has one more keyword.
func (s Schema) With(keyword string, value any) Schema {
	copied := maps.Clone(s)
	copied[keyword] = value
	return copied
}

// OrBlank also allows the value to be left out, as after "env:". The schema must have a single type.
func (s Schema) OrBlank() Schema { return s.With("type", []any{s["type"], "null"}) }

// List describes a list of such values.
func (s Schema) List() Schema { return Schema{"type": "array", "items": s} }

// OrList also allows a list of at least one such value.
func (s Schema) OrList() Schema { return AnyOf(s, s.List().With("minItems", 1)) }

// ByName describes a mapping from any names to such values.
func (s Schema) ByName() Schema { return Schema{"type": "object", "additionalProperties": s} }

// AnyOf allows what any of the schemas does.
func AnyOf(schemas ...Schema) Schema { return Schema{"anyOf": schemas} }

// Object describes a mapping that has these keys and no others.
func Object(keys []KeyInfo) Schema {
	properties := map[string]Schema{}
	var required []string
	for _, key := range keys {
		properties[key.Name] = key.Schema.With("description", key.Doc)
		if key.Required {
			required = append(required, key.Name)
		}
	}
	object := Schema{"type": "object", "additionalProperties": false, "properties": properties}
	if required != nil {
		object["required"] = required
	}
	return object
}
