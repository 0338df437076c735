package control

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"tappet/internal/protocol/link"
	"tappet/internal/scheduling/costs"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/internal/store"
	"tappet/policy"
)

// release is a stored release, parsed and checked.
type release struct {
	*store.Release
	id      string
	script  *policy.Script
	catalog *spec.Catalog
	// These stand for content.
	functionsID, catalogID string
	// whole is the catalog for a new member, and changes for one that holds the catalog called base.
	whole, changes func() link.EncodedCatalog
	base           string
	// helped says that gateways need the catalog too, to pick or to run chains.
	helped bool
	// allocated says that some function asks for the allocator.
	allocated bool
}

// nothingApplied lets proxies start, and answer that no function is known.
var nothingApplied = &store.Release{Content: spec.Content{Settings: spec.DefaultSettings()}}

// lastPrepared spares a second look at what has just been applied, when it comes back from the store,
// and at functions that have not changed.
var lastPrepared atomic.Pointer[release]

// prepare returns an error unless the release can be served exactly as it is written.
func prepare(stored *store.Release) (*release, error) {
	last := lastPrepared.Load()
	if last != nil && reflect.DeepEqual(last.Content, stored.Content) {
		return &release{Release: stored, script: last.script, functionsID: last.functionsID}, nil
	}
	script, diagnostics := policy.Parse(stored.Script...)
	if diagnostics.HasErrors() {
		return nil, errors.New(diagnostics.String())
	}
	if err := stored.Settings.Check(); err != nil {
		return nil, err
	}
	next, problems := release{Release: stored, script: script}, checkScript(script, stored.Content)
	if last != nil && reflect.DeepEqual(last.Functions, stored.Functions) &&
		reflect.DeepEqual(last.Settings.Services, stored.Settings.Services) {
		next.functionsID = last.functionsID
	} else {
		next.functionsID, problems = digest(stored.Functions), append(problems, checkFunctions(stored.Content)...)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	lastPrepared.Store(new(next))
	return &next, nil
}

func checkScript(script *policy.Script, content spec.Content) (problems []error) {
	direct := topologies.ForScript(topologies.Listed(content.Settings.Direct, nil), content.Settings)
	for _, found := range script.Check(&direct) {
		if found.Severity == source.Error {
			problems = append(problems, errors.New(source.Diagnostics{found}.String()))
		}
	}
	var astray []string
	for name, f := range content.Functions {
		if f.Tag != "" && !script.HasTag(f.Tag) {
			astray = append(astray, name)
		}
	}
	for _, name := range slices.Sorted(slices.Values(astray)) {
		problems = append(problems,
			fmt.Errorf("function %q: it is pinned to the tag %q, which the script lacks", name, content.Functions[name].Tag))
	}
	return problems
}

// checkFunctions may return nil errors.
func checkFunctions(content spec.Content) (problems []error) {
	folded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(content.Functions)) {
		if err := content.Functions[name].CheckAs(name); err != nil {
			problems = append(problems, fmt.Errorf("function %q: %w", name, err))
		}
		if other, taken := folded[strings.ToLower(name)]; taken {
			problems = append(problems, fmt.Errorf("the functions %q and %q differ only in letter case", other, name))
		}
		folded[strings.ToLower(name)] = name
	}
	if name, err := spec.CheckChains(content.Functions); err != nil {
		problems = append(problems, fmt.Errorf("function %q: %w", name, err))
	}
	_, err := costs.New(content.Functions, content.Settings.Services, nil)
	return append(problems, err)
}

// follow completes a release that is to be served after previous, which may be nil.
func (r *release) follow(previous *release) *release {
	s := r.Settings
	catalog := &spec.Catalog{
		Tags:       r.script.Tags(),
		Wait:       s.Wait,
		Queue:      s.Queue,
		MaxBody:    s.MaxBody,
		Services:   s.Services,
		Scheduling: s.Scheduling,
	}
	r.helped, r.allocated = len(spec.Steps(r.Functions)) > 0 || slices.ContainsFunc(catalog.Tags,
		r.script.UsesCosts), spec.Allocated(r.Functions)
	r.catalog, r.catalogID = catalog, digest(catalog, r.functionsID)
	catalog.Functions = r.Functions
	r.id = digest(r.Version, r.Script, s, r.catalogID)
	r.whole = sync.OnceValue(func() link.EncodedCatalog { return link.EncodeCatalog(catalog, nil, "") })
	if previous != nil {
		base, baseID := previous.catalog, previous.catalogID
		r.base, r.changes = baseID, sync.OnceValue(func() link.EncodedCatalog {
			return link.EncodeCatalog(catalog, base, baseID)
		})
	}
	return r
}

// catalogFor takes the id of the one that a member holds.
func (r *release) catalogFor(held string) link.EncodedCatalog {
	if held != "" && held == r.base {
		return r.changes()
	}
	return r.whole()
}

func digest(parts ...any) string {
	hash := sha256.New()
	// These are our own plain types, which always encode.
	_ = json.NewEncoder(hash).Encode(parts)
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// adopt keeps the last good release if the stored one cannot be served, as when a newer Tappet wrote it.
func (p *Plane) adopt(stored *store.Release) {
	if stored == nil {
		stored = nothingApplied
	}
	if stored == p.considered {
		return
	}
	p.considered, p.refused = stored, ""
	next, err := prepare(stored)
	if err == nil {
		p.newest = next.follow(p.newest)
		return
	}
	p.refused = fmt.Sprintf("version %d cannot be served: %v", stored.Version, err)
	p.options.Log.Error("keeping the last good release", "refused", stored.Version, "error", err)
	if cache := p.options.Cache; p.newest == nil && cache != nil && cache.State.Release != nil {
		if cached, err := prepare(cache.State.Release); err == nil {
			p.newest = cached.follow(nil)
		}
	}
}
