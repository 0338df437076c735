package release

import (
	"maps"
	"slices"
	"sync"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/policy"
)

// parts makes the catalogs that hold only some of a release's functions. Functions with one pin go to the same workers,
// so a part is named by its pins. The empty pin is for the functions that have none.
type parts struct {
	content   spec.Content
	tags      []string
	functions functionSummary
	former    map[string]formerStep
	// earlier has the previous release's parts, which members may hold.
	earlier *earlierParts

	mu sync.Mutex
	// made is by a hash of all the functions and of the part's pins.
	made map[string]*Catalog
}

// earlierParts keeps only what catalogs hold, so that releases form no chain.
type earlierParts struct {
	// byKey has the keys of parts.made.
	byKey, byID map[string]catalogContent
	// sameFunctions says that the two releases have equal functions.
	sameFunctions bool
}

// newParts takes the previous release's, or nil.
func newParts(content spec.Content, tags []string, functions functionSummary, previous *parts) *parts {
	earlier := &earlierParts{byKey: map[string]catalogContent{}, byID: map[string]catalogContent{}}
	if previous != nil {
		earlier.sameFunctions = previous.functions.hash == functions.hash
		previous.mu.Lock()
		defer previous.mu.Unlock()
		for key, catalog := range previous.made {
			earlier.byKey[key] = catalog.catalogContent
			earlier.byID[catalog.ID] = catalog.catalogContent
		}
	}
	return &parts{content: content, tags: tags, functions: functions, earlier: earlier, made: map[string]*Catalog{}}
}

// with returns the catalog of the functions with these pins, which are some of the release's, in order.
func (p *parts) with(pins []string) *Catalog {
	isWhole := len(pins) == len(p.functions.pins)
	key := p.functions.hash
	if !isWhole {
		key = Hash(key, pins)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.made[key] != nil {
		return p.made[key]
	}
	functionsHash := p.functions.hash
	if same, known := p.earlier.byKey[key]; known {
		functionsHash = same.functionsHash
	} else if !isWhole {
		// A change to the other functions then leaves the worker alone.
		functionsHash = p.functions.hashPinnedTo(pins)
	}
	catalog := newCatalog(p.content, p.tags, functionsHash)
	catalog.pins = pins
	catalog.isPart = !isWhole
	// These are no part of the id, since a control plane that has just started knows of none.
	catalog.content.FormerSteps = p.formerWith(pins)
	catalog.earlier = p.earlier
	p.made[key] = catalog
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
	for _, pin := range r.parts.functions.pins {
		// A function with no pin can be called with any tag.
		if pin != "" && reaches(pin) || pin == "" && slices.ContainsFunc(r.parts.tags, reaches) {
			pins = append(pins, pin)
		}
	}
	return r.parts.with(pins)
}

// ClassOf returns a key that only workers with the same CatalogFor share, if they are behind the same controllers.
func (r *Prepared) ClassOf(worker spec.Profile) string {
	// Invariants may go by any part of a profile.
	if len(r.Invariants) > 0 {
		return Hash(worker)
	}
	if !r.namedWorkers()[worker.Label] {
		worker.Label = ""
	}
	return Hash(topologies.WorkerForScript(worker, r.Settings))
}

func namedWorkers(script *policy.Script) map[string]bool {
	named := map[string]bool{}
	for _, tag := range script.Tags() {
		workers, _ := script.Mentions(tag)
		for _, label := range workers {
			named[label] = true
		}
	}
	return named
}

// Keeping returns the catalog with those of earlier's functions that it lacks and that the release still has.
// They keep their earlier definitions, so the worker learns nothing new of them.
func (r *Prepared) Keeping(catalog, earlier *Catalog) *Catalog {
	kept := map[string]spec.Function{}
	for name, f := range earlier.given().Functions {
		if _, defined := r.Functions[name]; defined && !catalog.Has(name) {
			kept[name] = f
		}
	}
	if len(kept) == 0 {
		return catalog
	}
	content := r.Content
	content.Functions = kept
	maps.Copy(kept, catalog.given().Functions)
	return newCatalog(content, r.parts.tags, Hash(catalog.ID, earlier.ID))
}
