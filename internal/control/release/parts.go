package release

import (
	"maps"
	"slices"
	"sync"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
)

// parts makes the catalogs that hold only some of a release's functions. Functions with one pin go to the same workers,
// so a part is named by its pins. The empty pin is for the functions that have none.
type parts struct {
	content       spec.Content
	tags          []string
	functionsHash string
	// pins is sorted.
	pins   []string
	former map[string]formerStep

	mu   sync.Mutex
	made map[string]*Catalog
}

func newParts(content spec.Content, tags []string, functionsHash string) *parts {
	pins := map[string]bool{}
	for _, f := range content.Functions {
		pins[f.Tag] = true
	}
	return &parts{
		content: content, tags: tags, functionsHash: functionsHash,
		pins: slices.Sorted(maps.Keys(pins)), made: map[string]*Catalog{},
	}
}

// with returns the catalog of the functions with these pins, which are sorted.
// It follows the like part of previous, which may be nil.
func (p *parts) with(pins []string, previous *parts) *Catalog {
	pins = slices.DeleteFunc(slices.Clone(pins), func(pin string) bool { return !has(p.pins, pin) })
	hash := p.functionsHash
	if len(pins) < len(p.pins) {
		hash = Hash(hash, pins)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.made[hash] != nil {
		return p.made[hash]
	}
	content := p.content
	contentHash := hash
	if len(pins) < len(p.pins) {
		content.Functions = maps.Clone(content.Functions)
		maps.DeleteFunc(content.Functions, func(_ string, f spec.Function) bool { return !has(pins, f.Tag) })
		// A change to the other functions then leaves the worker alone.
		contentHash = Hash(content.Functions)
	}
	catalog := newCatalog(content, p.tags, contentHash)
	// These are no part of the id, since a control plane that has just started knows of none.
	catalog.content.FormerSteps = p.formerWith(pins)
	if previous != nil && len(pins) == len(p.pins) {
		catalog.follow(previous.with(previous.pins, nil))
	} else if previous != nil {
		catalog.follow(previous.with(pins, nil))
	}
	p.made[hash] = catalog
	return catalog
}

func has(sorted []string, pin string) bool {
	_, found := slices.BinarySearch(sorted, pin)
	return found
}

// CatalogFor returns the functions that some plan can send to the worker, through these controllers.
// A member that is down or draining counts, so that it is ready when it returns.
func (r *Prepared) CatalogFor(worker spec.Profile, controllers []discovery.Member) *Catalog {
	site := topologies.Listed([]spec.Profile{worker}, topologies.Profiles(controllers))
	script := r.Fences.On(site)
	topology := topologies.ForScript(site, r.Settings)
	reaches := func(tag string) bool { return script.Reaches(tag, topology.Workers[0], topology.Controllers) }
	var pins []string
	for _, pin := range r.parts.pins {
		// A function with no pin can be called with any tag.
		if pin != "" && reaches(pin) || pin == "" && slices.ContainsFunc(r.parts.tags, reaches) {
			pins = append(pins, pin)
		}
	}
	return r.parts.with(pins, r.earlierParts)
}

// Keeping returns the catalog with those of earlier's functions that it lacks and that the release still has.
// They keep their earlier definitions, so the worker learns nothing new of them.
func (r *Prepared) Keeping(catalog, earlier *Catalog) *Catalog {
	kept := map[string]spec.Function{}
	for name, f := range earlier.content.Functions {
		_, given := catalog.content.Functions[name]
		if _, defined := r.Functions[name]; defined && !given {
			kept[name] = f
		}
	}
	if len(kept) == 0 {
		return catalog
	}
	content := r.Content
	content.Functions = kept
	maps.Copy(kept, catalog.content.Functions)
	return newCatalog(content, r.parts.tags, Hash(catalog.ID, earlier.ID))
}
