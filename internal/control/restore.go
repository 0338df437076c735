package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/store"
)

// Restore stores a backup's marks, and then its newest release under a version above that one's own.
// It judges no invariant and checks no revision: a backup is of what was served, and its workers may not be back yet.
func (p *Plane) Restore(ctx context.Context, request admin.Restore) (store.Entry, error) {
	from := request.Release
	records, err := p.readRecords(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	from.Settings.Gateway.Keys, _ = withVoided(from.Settings.Gateway.Keys, records.RevokedKeys)
	if err := checkStorable(p.loop.Snapshot(), request.Marks); err != nil {
		return store.Entry{}, api.Invalid(err)
	}
	prepared, err := p.prepareRequest(admin.Apply{
		Content: from.Content, Author: request.Author, Note: fmt.Sprintf(admin.RestoreNote, from.Version),
	})
	if err != nil {
		return store.Entry{}, err
	}
	if from.Version < 1 || from.Version > 1<<53 {
		return store.Entry{}, api.Invalid(fmt.Errorf("no release has the version %d", from.Version))
	}
	entries, err := p.History(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	var current int64
	if len(entries) > 0 {
		current = entries[0].Version
	}
	if current > 0 && !request.Replace {
		return store.Entry{}, api.Invalid(fmt.Errorf(
			"the store is at version %d: to serve the backup in its place, give --replace", current))
	}
	if err := p.secureCode(ctx, prepared.Manifests(), time.Now().Add(pendingAfter)); err != nil {
		return store.Entry{}, err
	}
	// Drains come first, so that the release sends no call to a drained member.
	err = p.options.Store.Mark(ctx, func(marks *store.Marks) {
		restored := marks.Access.Restored(request.Marks.Access)
		*marks = request.Marks.Clone()
		marks.Access = restored
	})
	if err != nil {
		return store.Entry{}, api.StoreFailed(err)
	}
	next := *prepared.Release
	next.SetUnenforced(from.Unenforced())
	return p.commit(ctx, next, current, store.Origin{Version: from.Version})
}

// Backfill adds a release to the end of the history, and reports whether there was a place for it.
func (p *Plane) Backfill(ctx context.Context, release store.Release) (bool, error) {
	backfiller, can := p.options.Store.(store.Backfiller)
	if !can {
		return false, api.Invalid(errors.New("this store cannot take a history"))
	}
	if err := checkStorable(p.loop.Snapshot(), release); err != nil {
		return false, api.Invalid(err)
	}
	added, err := backfiller.Backfill(ctx, release)
	if added {
		p.LogAction(ctx, "added a release to the history", "version", release.Version)
	}
	return added, api.StoreFailed(err)
}
