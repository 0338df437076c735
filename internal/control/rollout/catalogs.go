package rollout

import (
	"slices"
	"sync"

	"tappet/discovery"
	"tappet/internal/control/release"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// catalogs remembers each worker's catalog. Generations with the same release and controllers share one.
type catalogs struct {
	// given has a givenCatalog for each label, and kept the result of Keeping for each pair of catalogs.
	given, kept sync.Map
	// byClass has the catalog for each result of ClassOf.
	byClass sync.Map
}

type givenCatalog struct {
	profile spec.Profile
	catalog *release.Catalog
}

// indexWorkers prepares g to give each worker its catalog. Previous may be nil.
func (g *Generation) indexWorkers(previous *Generation) {
	g.workers = make(map[string]*discovery.Member, len(g.Members.Workers))
	for i, w := range g.Members.Workers {
		g.workers[w.Label] = &g.Members.Workers[i]
	}
	g.catalogs = &catalogs{}
	sameProfile := func(a, b discovery.Member) bool { return a.Equal(b.Profile) }
	if previous != nil && previous.Release == g.Release &&
		slices.EqualFunc(previous.Members.Controllers, g.Members.Controllers, sameProfile) {
		g.catalogs = previous.catalogs
	}
}

// catalogFor goes by the profile that the plans use. A worker that is not in them yet is taken at its word,
// so that its joining needs no second catalog.
func (g *Generation) catalogFor(report *link.Report) *release.Catalog {
	profile := report.Profile
	if w := g.workers[profile.Label]; w != nil && w.Address == report.Address {
		profile = w.Profile
	}
	if known, found := g.catalogs.given.Load(profile.Label); found && known.(givenCatalog).profile.Equal(profile) {
		return known.(givenCatalog).catalog
	}
	class := g.Release.ClassOf(profile)
	shared, known := g.catalogs.byClass.Load(class)
	if !known {
		shared, _ = g.catalogs.byClass.LoadOrStore(class, g.Release.CatalogFor(profile, g.Members.Controllers))
	}
	catalog := shared.(*release.Catalog)
	g.catalogs.given.Store(profile.Label, givenCatalog{profile, catalog})
	return catalog
}

// changesCatalogs reports whether a worker that both generations have may get another catalog from g.
func (g *Generation) changesCatalogs(earlier *Generation) bool {
	return g.catalogs != earlier.catalogs || slices.ContainsFunc(g.Members.Workers, func(w discovery.Member) bool {
		was := earlier.workers[w.Label]
		return was != nil && !was.Equal(w.Profile)
	})
}

// CatalogFor returns what a member is sent of a generation's release, or nil if it needs nothing.
//
// An invoker serves a function for a while after it has left its catalog, which outlasts a rollout.
// If a gateway has still not moved by the rollout's end, the worker is given the function back until it has.
func (p *Progress) CatalogFor(report *link.Report, g *Generation) *release.Catalog {
	if report.Role != spec.RoleWorker {
		return g.Release.ProxyCatalog(report)
	}
	catalog := g.catalogFor(report)
	if p.Settled == nil || p.Settled == p.Completed || p.Settled.workers[report.Profile.Label] == nil {
		return catalog
	}
	earlier := p.Settled.catalogFor(report)
	pair := [2]string{catalog.ID, earlier.ID}
	both, known := g.catalogs.kept.Load(pair)
	if !known {
		both, _ = g.catalogs.kept.LoadOrStore(pair, g.Release.Keeping(catalog, earlier))
	}
	return both.(*release.Catalog)
}
