package release

import (
	"sync"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
)

// Catalog is the part of a release that one member is sent. It is safe for concurrent use.
type Catalog struct {
	// ID is a content hash.
	ID string

	content  *spec.Catalog
	features []string
	// whole is encoded for a member that holds nothing that we know.
	whole func() link.EncodedCatalog
	// delta leads here from the catalog called baseID, which most members hold.
	baseID       string
	delta        func() link.CatalogDelta
	encodedDelta func() link.EncodedCatalog
}

func newCatalog(content spec.Content, tags []string, functionsHash string) *Catalog {
	s := content.Settings
	c := &Catalog{content: &spec.Catalog{
		Tags: tags, Wait: s.Wait, Queue: s.Queue, MaxBody: s.MaxBody, Services: s.Services, Scheduling: s.Scheduling,
	}}
	c.ID = Hash(c.content, functionsHash)
	c.content.Functions = content.Functions
	c.features = features.Needed(c.content)
	c.whole = sync.OnceValue(func() link.EncodedCatalog { return link.CatalogDelta{Catalog: *c.content}.Encode() })
	return c
}

// Has reports whether the catalog defines the function.
func (c *Catalog) Has(function string) bool {
	_, defined := c.content.Functions[function]
	return defined
}

// follow keeps only the previous catalog's content, so that catalogs form no chain.
func (c *Catalog) follow(previous *Catalog) {
	base := previous.content
	c.baseID = previous.ID
	c.delta = sync.OnceValue(func() link.CatalogDelta {
		delta := link.Diff(c.content, base)
		delta.Base = c.baseID
		return delta
	})
	c.encodedDelta = sync.OnceValue(func() link.EncodedCatalog { return c.delta().Encode() })
}

// Encode returns the least that brings a member to this catalog from the one with heldID.
// The member knows that one as heldAs, which for a gateway is a generation's id.
func (c *Catalog) Encode(heldID, heldAs string) link.EncodedCatalog {
	switch {
	case heldID == c.ID:
		unchanged := link.CatalogDelta{Catalog: *c.content, Base: heldAs}
		unchanged.Functions = nil
		return unchanged.Encode()
	case heldID == "" || heldID != c.baseID:
		return c.whole()
	case heldAs == heldID:
		return c.encodedDelta()
	}
	delta := c.delta()
	delta.Base = heldAs
	return delta.Encode()
}
