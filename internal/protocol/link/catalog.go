package link

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"

	"tappet/internal/spec"
)

// CatalogDelta is a catalog as it is sent. With a Base,
// it has only the functions that differ from those of the catalog with that id.
type CatalogDelta struct {
	spec.Catalog
	Base    string   `json:"base,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// EncodedCatalog is an encoded CatalogDelta, which any number of streams may send without copying it.
type EncodedCatalog []byte

// Diff returns what turns base into catalog. The caller sets Base, to the id under which the member holds base.
func Diff(catalog, base *spec.Catalog) CatalogDelta {
	delta := CatalogDelta{Catalog: *catalog}
	delta.Functions = map[string]spec.Function{}
	for name, f := range catalog.Functions {
		if old, had := base.Functions[name]; !had || !reflect.DeepEqual(old, f) {
			delta.Functions[name] = f
		}
	}
	for name := range base.Functions {
		if _, kept := catalog.Functions[name]; !kept {
			delta.Removed = append(delta.Removed, name)
		}
	}
	return delta
}

// Encode returns the delta as it is sent.
func (p CatalogDelta) Encode() EncodedCatalog {
	// These are our own plain types, which always encode.
	encoded, _ := json.Marshal(p)
	return encoded
}

// open returns the whole catalog, and leaves held as it is.
func (p CatalogDelta) open(held *spec.Catalog, heldID string) (*spec.Catalog, error) {
	if p.Base == "" {
		return &p.Catalog, nil
	}
	if p.Base != heldID {
		return nil, errors.New("it sent changes to a catalog that this member does not hold")
	}
	catalog := p.Catalog
	catalog.Functions = make(map[string]spec.Function, len(held.Functions))
	maps.Copy(catalog.Functions, held.Functions)
	maps.Copy(catalog.Functions, p.Functions)
	for _, name := range p.Removed {
		delete(catalog.Functions, name)
	}
	return &catalog, nil
}
