package consul

import (
	"tappet/discovery/consul/internal/kvstore"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

type (
	// Store keeps what operators decide: the releases that they apply, and what they drain.
	Store = store.Store
	// State is all that a Store holds now.
	State = store.State
	// Release is one version of a project's script, functions and settings.
	Release = store.Release
	// Entry is a release's line in the history.
	Entry = store.Entry
	// Content is a release without its Entry.
	Content = spec.Content
	// Grant is what a team's project may do.
	Grant = spec.Grant
	// Trigger makes calls from a schedule, or from a Broker's messages. Overlap is for the former.
	Trigger = spec.Trigger
	Broker  = spec.Broker
	Overlap = spec.Overlap
	// Invariant is a claim about placement that a release must keep.
	Invariant = spec.Invariant
	// Places are the workers that an Invariant speaks of.
	Places = spec.Places
	// Loss is a failure that an Invariant says a tag survives.
	Loss = spec.Loss
	// Marks are what is drained, and each controller's zone.
	Marks = store.Marks
	// Forgotten is a mark that hides a dead member.
	Forgotten = store.Forgotten
	// Identity tells one store from another.
	Identity = store.Identity
	// Enforcement says which of a release's invariants filter its plans.
	Enforcement = spec.Enforcement
)

// These are the parts of Marks that say who has access.
type (
	Access      = access.Records
	Token       = access.Token
	TokenRole   = access.Role
	OIDC        = access.OIDC
	Secret      = access.Secret
	Invitation  = access.Invitation
	Revocation  = spec.Revocation
	Revocations = spec.Revocations
)

// Store is for Tappet's own control plane, and uses the KV store of the home datacenter.
// Last, which may be empty, is what was known before a restart. It is served while Consul is down,
// and is written back if Consul has lost it.
func (c *Client) Store(last State) Store { return kvstore.New(c.api, c.home, c.log, last) }
