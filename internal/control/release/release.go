// Package release turns a stored release into one that can be served: parsed, checked, and with its catalog.
package release

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"sync/atomic"

	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/policy"
)

// Prepared is a release that can be served exactly as it is written. Nobody changes one.
type Prepared struct {
	*store.Release
	// ID is a content hash that covers the version. Control planes of every release must compute the same one.
	ID     string
	Parsed *policy.Script
	// UsesAllocator says that some function has an SLO, a weight or a tenant.
	UsesAllocator bool
	// GatewaysNeedCatalog says that some tag orders workers by cost, or that there is a chain.
	GatewaysNeedCatalog bool

	catalog *Catalog
}

// Empty stands in until something is applied. It lets proxies start, and answer that no function is known.
var Empty = &store.Release{Content: spec.Content{Settings: spec.DefaultSettings()}}

// Preparer remembers the last content that it checked. That saves parsing a release again when it comes back from the
// store, and checking functions that have not changed. It is safe for concurrent use, and its zero value is ready.
type Preparer struct{ last atomic.Pointer[checked] }

// checked is content that has passed every check.
type checked struct {
	content       spec.Content
	script        *policy.Script
	functionsHash string
}

// Prepare returns an error unless the release can be served. Previous, which may be nil, is the one that members hold.
func (p *Preparer) Prepare(stored *store.Release, previous *Prepared) (*Prepared, error) {
	valid, err := p.check(stored.Content)
	if err != nil {
		return nil, err
	}
	catalog := newCatalog(stored.Content, valid.script.Tags(), valid.functionsHash)
	if previous != nil {
		catalog.follow(previous.catalog)
	}
	return &Prepared{
		Release:       stored,
		ID:            Hash(stored.Version, stored.Script, stored.Settings, catalog.ID),
		Parsed:        valid.script,
		UsesAllocator: spec.Allocated(stored.Functions),
		GatewaysNeedCatalog: len(spec.Steps(stored.Functions)) > 0 || slices.ContainsFunc(catalog.content.Tags,
			valid.script.UsesCosts),
		catalog: catalog,
	}, nil
}

// CatalogFor returns what a worker or gateway is sent of the release, or nil if it needs nothing.
// Every worker gets every function. Nothing outside this method assumes so.
func (r *Prepared) CatalogFor(member spec.Identity) *Catalog {
	if member.Role == spec.RoleWorker || member.Role == spec.RoleGateway && r.GatewaysNeedCatalog {
		return r.catalog
	}
	return nil
}

// Features returns those that a member needs to read its catalog.
func (r *Prepared) Features(role spec.Role) []string {
	if catalog := r.CatalogFor(spec.Identity{Role: role}); catalog != nil {
		return catalog.features
	}
	return nil
}

// Hash returns a content hash of plain values.
func Hash(parts ...any) string {
	hash := sha256.New()
	// These are our own plain types, which always encode.
	_ = json.NewEncoder(hash).Encode(parts)
	return hex.EncodeToString(hash.Sum(nil)[:10])
}
