package control

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tappet/discovery"
	"tappet/internal/costs"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/policy"
	"tappet/xds"
)

// release is a stored release, parsed and checked.
type release struct {
	*store.Release
	id        string
	script    *policy.Script
	catalog   *spec.Catalog
	catalogID string
	// helped says that gateways need the catalog too, to pick or to run chains.
	helped bool
	// allocated says that some function asks for the allocator.
	allocated bool
}

// nothingApplied lets proxies start, and answer that no function is known.
var nothingApplied = &store.Release{Content: store.Content{Settings: spec.DefaultSettings()}}

// prepare returns an error unless the release can be served exactly as it is written.
func prepare(stored *store.Release) (*release, error) {
	script, diagnostics := policy.Parse(stored.Script...)
	if diagnostics.HasErrors() {
		return nil, errors.New(diagnostics.String())
	}
	if err := stored.Settings.Check(); err != nil {
		return nil, err
	}
	var problems []error
	var direct policy.Topology
	for _, w := range stored.Settings.Direct {
		direct.Workers = append(direct.Workers, w.Worker(stored.Settings))
	}
	for _, found := range script.Check(&direct) {
		if found.Severity == source.Error {
			problems = append(problems, errors.New(source.Diagnostics{found}.String()))
		}
	}
	folded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(stored.Functions)) {
		if err := checkFunction(name, stored.Functions[name], script); err != nil {
			problems = append(problems, fmt.Errorf("function %q: %w", name, err))
		}
		if other, taken := folded[strings.ToLower(name)]; taken {
			problems = append(problems, fmt.Errorf("the functions %q and %q differ only in letter case", other, name))
		}
		folded[strings.ToLower(name)] = name
	}
	if name, err := spec.CheckChains(stored.Functions); err != nil {
		problems = append(problems, fmt.Errorf("function %q: %w", name, err))
	}
	_, err := costs.New(stored.Functions, stored.Settings.Services, nil)
	if err := errors.Join(append(problems, err)...); err != nil {
		return nil, err
	}
	s := stored.Settings
	catalog := &spec.Catalog{
		Functions: stored.Functions, Tags: script.Tags(), Wait: s.Wait, Queue: s.Queue, MaxBody: s.MaxBody, Services: s.Services, Scheduling: s.Scheduling,
	}
	helped := len(spec.Steps(stored.Functions)) > 0 || slices.ContainsFunc(catalog.Tags, script.UsesCosts)
	catalogID := digest(catalog)
	return &release{stored, digest(stored.Version, stored.Script, stored.Settings, catalogID), script, catalog, catalogID, helped, spec.Allocated(stored.Functions)}, nil
}

func checkFunction(name string, f spec.Function, script *policy.Script) error {
	if f.Tag != "" && !script.HasTag(f.Tag) {
		return fmt.Errorf("it is pinned to the tag %q, which the script lacks", f.Tag)
	}
	return f.CheckAs(name)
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
		p.newest = next
		return
	}
	p.refused = fmt.Sprintf("version %d cannot be served: %v", stored.Version, err)
	p.options.Log.Error("keeping the last good release", "refused", stored.Version, "error", err)
	if cache := p.options.Cache; p.newest == nil && cache != nil && cache.State.Release != nil {
		p.newest, _ = prepare(cache.State.Release)
	}
}

// generation is a release on a topology. Health is no part of it.
type generation struct {
	id      string
	release *release
	members discovery.Topology
	config  *xds.Config
}

func (p *Plane) retarget() {
	if p.release == nil {
		return
	}
	members := discovery.Topology{Workers: withoutHealth(p.topology.Workers), Controllers: withoutHealth(p.topology.Controllers)}
	id := digest(p.release.id, members)
	if p.target != nil && p.target.id == id {
		return
	}
	config, err := xds.NewConfig(xds.Input{
		Generation: id, Version: p.release.Version,
		Script: p.release.script, Functions: p.release.Functions, Settings: p.release.Settings, Members: members,
	})
	if err != nil {
		p.refused = err.Error()
		return
	}
	previous := p.target
	if p.target = (&generation{id, p.release, members, config}); previous == nil || previous.release != p.release {
		p.writeAhead()
	}
}

func withoutHealth(members []discovery.Member) []discovery.Member {
	members = slices.Clone(members)
	for i := range members {
		members[i].Healthy = true
	}
	return members
}
