package link

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"

	"tappet/internal/spec"
)

// Parcel is a catalog as it is sent. With a Base, it has only the functions that differ from those of the catalog with that id.
type Parcel struct {
	spec.Catalog
	Base    string   `json:"base,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// Packed is an encoded Parcel, which any number of streams may send without copying it.
type Packed []byte

// Pack encodes a catalog for those who hold base, which may be nil.
func Pack(catalog, base *spec.Catalog, baseID string) Packed {
	parcel := Parcel{Catalog: *catalog}
	if base != nil {
		parcel.Base, parcel.Functions = baseID, map[string]spec.Function{}
		for name, f := range catalog.Functions {
			if old, had := base.Functions[name]; !had || !reflect.DeepEqual(old, f) {
				parcel.Functions[name] = f
			}
		}
		for name := range base.Functions {
			if _, kept := catalog.Functions[name]; !kept {
				parcel.Removed = append(parcel.Removed, name)
			}
		}
	}
	// These are our own plain types, which always encode.
	packed, _ := json.Marshal(parcel)
	return packed
}

// open returns the whole catalog, and leaves held as it is.
func (p *Parcel) open(held *spec.Catalog, heldID string) (*spec.Catalog, error) {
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
