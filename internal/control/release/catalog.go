package release

import (
	"sync"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// Catalog is the part of a release that one member is sent. It is safe for concurrent use.
type Catalog struct {
	// ID is a content hash.
	ID string

	catalogContent
	// whole is encoded for a member that holds nothing that we know.
	whole func() link.EncodedCatalog
	// earlier is nil if no member can be sent only what differs.
	earlier *earlierParts
	// deltas maps the id of an earlier catalog to the *delta that leads here from it.
	deltas sync.Map
}

type catalogContent struct {
	content       *spec.Catalog
	functionsHash string
}

type delta struct {
	once    sync.Once
	plain   link.CatalogDelta
	encoded link.EncodedCatalog
}

func newCatalog(content spec.Content, tags []string, functionsHash string) *Catalog {
	s := content.Settings
	c := &Catalog{}
	c.content = &spec.Catalog{
		Tags: tags, Wait: s.Wait, Queue: s.Queue, MaxBody: s.MaxBody, Services: s.Services, Scheduling: s.Scheduling,
	}
	c.functionsHash = functionsHash
	c.ID = Hash(c.content, functionsHash)
	c.content.Functions = content.Functions
	c.whole = sync.OnceValue(func() link.EncodedCatalog { return link.CatalogDelta{Catalog: *c.content}.Encode() })
	return c
}

// Has reports whether the catalog defines the function.
func (c *Catalog) Has(function string) bool {
	_, defined := c.content.Functions[function]
	return defined
}

// Encode returns the least that brings a member to this catalog from the one with heldID.
// The member knows that one as heldAs, which for a gateway is a generation's id.
func (c *Catalog) Encode(heldID, heldAs string) link.EncodedCatalog {
	if heldID == c.ID {
		unchanged := link.CatalogDelta{Catalog: *c.content, Base: heldAs}
		unchanged.Functions = nil
		return unchanged.Encode()
	}
	d := c.deltaFrom(heldID)
	switch {
	case d == nil:
		return c.whole()
	case heldAs == heldID:
		return d.encoded
	}
	renamed := d.plain
	renamed.Base = heldAs
	return renamed.Encode()
}

// deltaFrom returns nil unless the previous release had a catalog with that id.
func (c *Catalog) deltaFrom(id string) *delta {
	if c.earlier == nil || c.earlier.byID[id].content == nil {
		return nil
	}
	known, _ := c.deltas.LoadOrStore(id, &delta{})
	d := known.(*delta)
	d.once.Do(func() {
		content, base := c.content, c.earlier.byID[id].content
		if c.earlier.sameFunctions {
			// Comparing the definitions that both have would find nothing.
			content, base = without(content, base), without(base, content)
		}
		d.plain = link.Diff(content, base)
		d.plain.Base = id
		d.encoded = d.plain.Encode()
	})
	return d
}

// without returns the catalog with only the functions that other lacks.
func without(catalog, other *spec.Catalog) *spec.Catalog {
	rest := *catalog
	rest.Functions = map[string]spec.Function{}
	for name := range catalog.Functions {
		if _, shared := other.Functions[name]; !shared {
			rest.Functions[name] = catalog.Functions[name]
		}
	}
	return &rest
}
