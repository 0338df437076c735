package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Apply stores a release, if it can be served and, on the live topology, goes against no invariant.
func (p *Plane) Apply(ctx context.Context, request admin.Apply) (store.Entry, error) {
	next, err := releaseOf(request)
	if err != nil {
		return store.Entry{}, err
	}
	// A release is judged against the very one that it replaces. That is nearly always the last one heard of.
	p.mu.Lock()
	var current store.State
	if p.stored != nil {
		current = *p.stored
	}
	p.mu.Unlock()
	for fresh := false; ; fresh = true {
		entry, err := p.replace(ctx, current, next, request)
		_, refused := errors.AsType[proof.Breaches](err)
		switch conflict := errors.Is(err, store.ErrConflict); {
		case refused && fresh:
			return entry, admin.Invalid(fmt.Errorf("%w\nnothing was stored; to store it anyway, give --force REASON", err))
		case !refused && (!conflict || fresh && request.IfVersion != nil):
			return entry, err
		}
		if current.Release, err = p.inForce(ctx, current.Release); err != nil {
			return store.Entry{}, err
		}
	}
}

func releaseOf(request admin.Apply) (*release, error) {
	next, err := prepare(&store.Release{
		Entry: store.Entry{Author: request.Author, Note: request.Note}, Content: request.Content,
	})
	if err == nil {
		err = spec.CheckInvariants(request.Content.Invariants)
	}
	if err == nil && request.Force != "" {
		err = spec.CheckReason(request.Force)
	}
	if err != nil {
		return nil, admin.Invalid(err)
	}
	return next, nil
}

func (p *Plane) replace(
	ctx context.Context,
	current store.State,
	next *release,
	request admin.Apply,
) (store.Entry, error) {
	if request.IfVersion != nil && *request.IfVersion != store.AnyVersion {
		if err := store.CheckVersion(current.Version(), *request.IfVersion); err != nil {
			return store.Entry{}, err
		}
	}
	former := cmp.Or(current.Release, nothingApplied)
	var breaches proof.Breaches
	if len(former.Invariants)+len(next.Invariants) > 0 {
		site, err := p.knownSite(ctx)
		if err != nil {
			return store.Entry{}, err
		}
		before := proof.Stored(former.Content, site)
		breaches = proof.Guard(before, before.Changed(next.Content, next.script))
	}
	return p.commit(ctx, *next.Release, request.Force, breaches, current.Version())
}

// ApplyJudged is Apply for a caller that changes the topology too, and so has looked for breaches itself.
func (p *Plane) ApplyJudged(ctx context.Context, request admin.Apply, breaches proof.Breaches) (store.Entry, error) {
	next, err := releaseOf(request)
	if err != nil {
		return store.Entry{}, err
	}
	return p.commit(ctx, *next.Release, request.Force, breaches, store.AnyVersion)
}

func (p *Plane) commit(
	ctx context.Context,
	release store.Release,
	reason string,
	breaches proof.Breaches,
	ifVersion int64,
) (store.Entry, error) {
	if len(breaches) > 0 {
		if reason == "" {
			return store.Entry{}, breaches
		}
		release.Forced, release.Broke = reason, breaches.Names()
	}
	return p.options.Store.Commit(ctx, release, ifVersion)
}

// inForce asks the store for its newest release, which is nil if there is none.
// If that cannot be read, the last that could stands in, so that a damaged one can be replaced.
func (p *Plane) inForce(ctx context.Context, last *store.Release) (*store.Release, error) {
	entries, err := p.History(ctx)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	release, err := p.Release(ctx, entries[0].Version)
	if err != nil {
		release = store.Release{Entry: entries[0], Content: cmp.Or(last, nothingApplied).Content}
	}
	return &release, ctx.Err()
}
