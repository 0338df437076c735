package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/api"
	"tappet/internal/control/release"
	"tappet/internal/control/snapshot"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
	"tappet/policy"
)

// Apply replaces one project's part of the release, if the whole can be served, its new revisions start and, on the
// live topology, it goes against no invariant.
func (p *Plane) Apply(ctx context.Context, request admin.Apply) (store.Entry, error) {
	if request.Project == spec.MainProject {
		request.Project = ""
	}
	if err := checkMayApply(ctx, request); err != nil {
		return store.Entry{}, err
	}
	if err := p.checkRollback(ctx, request); err != nil {
		return store.Entry{}, err
	}
	// A release is judged against the very one that it replaces. That is nearly always the last one heard of,
	// so the store is asked only after a conflict, or a refusal that may rest on an older one.
	var current store.State
	if stored := p.loop.Snapshot().Stored; stored != nil {
		current = *stored
	}
	for fromStore := false; ; fromStore = true {
		d := &deployment{Plane: p, request: request, former: cmp.Or(current.Release, release.Empty)}
		entry, err := d.replace(ctx)
		_, breached := errors.AsType[proof.Breaches](err)
		_, clashed := errors.AsType[clashError](err)
		_, outdated := errors.AsType[outdatedError](err)
		switch {
		case breached && fromStore:
			return entry, api.Invalid(fmt.Errorf("%w\nnothing was stored; %s", err, howToForce(ctx, request)))
		case (clashed || outdated) && fromStore:
			return entry, err
		case !breached && !clashed && !errors.Is(err, store.ErrConflict):
			return entry, err
		}
		if current.Release, err = p.newestStored(ctx, current.Release); err != nil {
			return store.Entry{}, err
		}
	}
}

func (p *Plane) prepareRequest(request admin.Apply) (*release.Prepared, error) {
	entry := store.Entry{Author: request.Author, Note: request.Note, Project: request.Project}
	request.Content.Enforcement = nil
	next, err := p.preparer.Prepare(&store.Release{Entry: entry, Content: request.Content}, nil)
	if err == nil {
		next.LeastLoaded = next.Parsed.Has(policy.LeastLoaded)
		err = spec.CheckInvariants(request.Content.Invariants)
	}
	if err == nil && request.Force != "" {
		err = spec.CheckReason(request.Force)
	}
	if err == nil {
		err = checkFeatures(p.loop.Snapshot(), next.Release, next.Features)
	}
	if err != nil {
		return nil, api.Invalid(err)
	}
	return next, nil
}

func (d *deployment) replace(ctx context.Context) (store.Entry, error) {
	if err := d.checkVersion(ctx); err != nil {
		return store.Entry{}, err
	}
	next, err := d.prepare(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	if err := d.checkStranded(next); err != nil {
		return store.Entry{}, err
	}
	var breaches proof.Breaches
	var unenforced []string
	if len(d.former.Invariants)+len(next.Invariants) > 0 {
		// With no workers every call stays where it should, so this waits for discovery's first answer.
		known, err := d.loop.await(ctx, func(s *snapshot.Snapshot) bool { return s.Stored != nil })
		if err != nil {
			return store.Entry{}, api.NotReady(fmt.Errorf("invariants cannot be judged until the topology is known: %w", err))
		}
		before := proof.Stored(d.former.Content, d.former.Unenforced(), known.Topology)
		after := before.Changed(next.Content, next.Parsed)
		breaches = proof.Guard(before, after)
		unenforced = after.Unenforced
	}
	return d.store(ctx, next, breaches, unenforced, d.former.Version)
}

func (p *Plane) commit(
	ctx context.Context,
	next store.Release,
	ifVersion int64,
	above ...store.Origin,
) (store.Entry, error) {
	if err := checkPeersCanRead(p.loop.Snapshot(), next); err != nil {
		return store.Entry{}, api.Invalid(err)
	}
	if principal, _ := api.PrincipalOf(ctx); principal.Name != access.Anonymous {
		next.Principal = principal.String()
	}
	entry, err := p.storeAboveMembers(ctx, next, ifVersion, above)
	if err == nil {
		p.LogAction(ctx, "stored a release", "version", entry.Version, "author", entry.Author,
			"project", cmp.Or(entry.Project, spec.MainProject), "note", entry.Note, "forced", entry.Forced)
	}
	return entry, api.StoreFailed(err)
}

// newestStored asks the store for its newest release, which is nil if there is none.
// If that cannot be read, the last that could stands in, so that a damaged one can be replaced.
func (p *Plane) newestStored(ctx context.Context, last *store.Release) (*store.Release, error) {
	entries, err := p.History(ctx)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	newest, err := p.Release(ctx, entries[0].Version)
	// That one is not damaged. It may hold invariants that we would drop unseen.
	if errors.Is(err, store.ErrNewerFormat) {
		return nil, err
	}
	if err != nil {
		newest = store.Release{Entry: entries[0], Content: cmp.Or(last, release.Empty).Content}
		newest.SetUnenforced(cmp.Or(last, release.Empty).Unenforced())
	}
	return &newest, api.StoreFailed(ctx.Err())
}
