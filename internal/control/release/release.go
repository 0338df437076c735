// Package release turns a stored release into one that can be served: parsed, checked, and with its catalog.
package release

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"slices"
	"sync/atomic"

	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
	"tappet/internal/store"
	"tappet/policy"
)

// Prepared is a release that can be served exactly as it is written. Nobody changes one.
type Prepared struct {
	*store.Release
	// ID is a content hash that covers the version. Control planes of every release must compute the same one.
	ID string
	// Parsed is the script as written. Plans come from the one that Fences makes of it.
	Parsed *policy.Script
	Fences *proof.Fences
	// UsesAllocator says that some function has an SLO, a weight or a tenant.
	UsesAllocator bool
	// GatewaysNeedCatalog says that some tag orders workers by cost, that there is a chain, or that queues are set up.
	GatewaysNeedCatalog bool

	// catalog has every function.
	catalog *Catalog
	// features are those that a worker needs to read it.
	features     []string
	parts        *parts
	namedWorkers func() map[string]bool
}

// Empty stands in until something is applied. It lets proxies start, and answer that no function is known.
var Empty = &store.Release{Content: spec.Content{Settings: spec.DefaultSettings()}}

// Preparer remembers the last content that it checked. That saves parsing a release again when it comes back from the
// store, and checking functions that have not changed. It is safe for concurrent use, and its zero value is ready.
type Preparer struct{ last atomic.Pointer[checked] }

// checked is content that has passed every check.
type checked struct {
	content      spec.Content
	script       *policy.Script
	functions    functionSummary
	namedWorkers func() map[string]bool
}

// Prepare returns an error unless the release can be served. Previous, which may be nil, is the one that members hold.
func (p *Preparer) Prepare(stored *store.Release, previous *Prepared) (*Prepared, error) {
	valid, err := p.check(stored.Content)
	if err != nil {
		return nil, err
	}
	var earlier *parts
	if previous != nil {
		earlier = previous.parts
	}
	parts := newParts(stored.Content, valid.script.Tags(), valid.functions, earlier)
	parts.former = formerSteps(stored, previous)
	catalog := parts.with(parts.functions.pins)
	bare := *catalog.content
	bare.Functions = nil
	bare.FormerSteps = nil
	id := Hash(stored.Version, stored.Script, stored.Settings, catalog.ID)
	if len(stored.Triggers) > 0 {
		id = Hash(id, stored.Triggers)
	}
	usesQueue := len(stored.Triggers)+len(stored.Settings.Gateway.Callbacks) > 0 ||
		slices.Contains(valid.functions.features, "async")
	return &Prepared{
		Release:             stored,
		ID:                  id,
		Parsed:              valid.script,
		Fences:              proof.NewFences(stored.Content, valid.script, stored.Unenforced()),
		UsesAllocator:       valid.functions.allocated,
		GatewaysNeedCatalog: usesQueue || valid.functions.hasSteps || slices.ContainsFunc(bare.Tags, valid.script.UsesCosts),
		catalog:             catalog,
		features:            features.Union(features.Needed(bare), valid.functions.features),
		parts:               parts,
		namedWorkers:        valid.namedWorkers,
	}, nil
}

// ProxyCatalog returns what a proxy's supervisor is sent of the release, or nil if it needs nothing.
func (r *Prepared) ProxyCatalog(report *link.Report) *Catalog {
	if report.Role == spec.RoleGateway && (r.GatewaysNeedCatalog || report.HasQueue) {
		return r.catalog
	}
	return nil
}

// Features returns those that a member needs to read its catalog, and a gateway also for its listeners.
func (r *Prepared) Features(role spec.Role) []string {
	switch {
	case role == spec.RoleWorker:
		return r.features
	case role != spec.RoleGateway:
		return nil
	}
	events := spec.QueueConfig{Triggers: r.Triggers, Callbacks: r.Settings.Gateway.Callbacks}
	needed := append(features.Needed(r.Settings.Gateway.Web), features.Needed(events)...)
	for _, name := range r.features {
		if r.GatewaysNeedCatalog || name == "protocol" || name == "max_upload" {
			needed = append(needed, name)
		}
	}
	return needed
}

// Hash returns a content hash of plain values.
func Hash(parts ...any) string {
	h := sha256.New()
	// These are our own plain types, which always encode.
	_ = json.NewEncoder(h).Encode(parts)
	return shortSum(h)
}

func shortSum(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)[:10]) }
