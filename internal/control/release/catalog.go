package release

import (
	"slices"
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
	whole     func() link.EncodedCatalog
	secretIDs func() []string
	// earlier is nil if no member can be sent only what differs.
	earlier *earlierParts
	// deltas maps the id of an earlier catalog to the *delta that leads here from it.
	deltas sync.Map
}

type catalogContent struct {
	// content shares the release's functions. A part gives only those with its pins, and keeps no copy of them.
	content       *spec.Catalog
	pins          []string
	isPart        bool
	functionsHash string
}

// given returns the catalog as a member holds it.
func (c catalogContent) given() *spec.Catalog {
	if !c.isPart {
		return c.content
	}
	return c.without(nil)
}

// without is given, less the functions with these pins.
func (c catalogContent) without(pins []string) *spec.Catalog {
	rest := *c.content
	restPins := slices.DeleteFunc(slices.Clone(c.pins), func(pin string) bool { return has(pins, pin) })
	rest.Functions = pinnedTo(restPins, c.content.Functions)
	return &rest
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
	c.whole = sync.OnceValue(func() link.EncodedCatalog { return link.CatalogDelta{Catalog: *c.given()}.Encode() })
	c.secretIDs = sync.OnceValue(func() []string { return c.given().SecretIDs() })
	return c
}

// Has reports whether the catalog defines the function.
func (c *Catalog) Has(function string) bool {
	f, defined := c.content.Functions[function]
	return defined && (!c.isPart || has(c.pins, f.Tag))
}

// SecretIDs lists the stored secrets that the catalog's functions use.
func (c *Catalog) SecretIDs() []string { return c.secretIDs() }

// HasCode reports whether one of the catalog's functions ships the manifest.
func (c *Catalog) HasCode(manifest string) bool {
	for name, f := range c.content.Functions {
		if slices.Contains(f.Manifests(), manifest) && c.Has(name) {
			return true
		}
	}
	for _, f := range c.content.FormerSteps {
		if slices.Contains(f.Manifests(), manifest) {
			return true
		}
	}
	return false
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
		if base := c.earlier.byID[id]; c.earlier.sameFunctions {
			// Comparing the definitions that both have would find nothing.
			d.plain = link.Diff(c.without(base.pins), base.without(c.pins))
		} else {
			d.plain = link.Diff(c.given(), base.given())
		}
		d.plain.Base = id
		d.encoded = d.plain.Encode()
	})
	return d
}
