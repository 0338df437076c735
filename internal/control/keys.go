package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// RevokeKey records a gateway key's digest, so that no later release can have it, and stores a release without it.
// An apply that read the records before that conflicts with this release, and so reads them again.
func (p *Plane) RevokeKey(ctx context.Context, name string) (store.Entry, error) {
	current, err := p.newestStored(ctx, nil)
	if err != nil {
		return store.Entry{}, err
	}
	key, err := keyNamed(current, name)
	isServed := err == nil
	if !isServed {
		key = p.removedKey(ctx, name)
	}
	if !isServed && key.IsVoid() {
		return store.Entry{}, api.Invalid(err)
	}
	if key.IsVoid() {
		return current.Entry, nil
	}
	err = p.changeRecords(ctx, func(r *access.Records) error {
		if !slices.Contains(r.RevokedKeys, key.Digest) {
			r.RevokedKeys = append(r.RevokedKeys, key.Digest)
		}
		return nil
	})
	if err != nil {
		return store.Entry{}, err
	}
	p.LogAction(ctx, "revoked a gateway key", "name", name)
	if !isServed {
		return current.Entry, nil
	}
	for {
		next := store.Release{
			Entry: store.Entry{Author: admin.AutomaticAuthor, Note: admin.RevokeKeyNote + name}, Content: current.Content,
		}
		next.SetUnenforced(current.Unenforced())
		next.Settings.Gateway.Keys, _ = withVoided(next.Settings.Gateway.Keys, []string{key.Digest})
		entry, err := p.commit(ctx, next, current.Version)
		if !errors.Is(err, store.ErrConflict) {
			return entry, err
		}
		if current, err = p.newestStored(ctx, current); err != nil || current == nil {
			return store.Entry{}, errors.Join(err, store.ErrConflict)
		}
	}
}

// removedKey finds one that a rollback could bring back. It is void if there is none.
func (p *Plane) removedKey(ctx context.Context, name string) spec.Key {
	entries, _ := p.History(ctx)
	for _, entry := range entries {
		r, _ := p.Release(ctx, entry.Version)
		if key, err := keyNamed(&r, name); err == nil && !key.IsVoid() {
			return key
		}
	}
	return spec.Key{}.Voided()
}

func keyNamed(r *store.Release, name string) (spec.Key, error) {
	var names []string
	if r != nil {
		for _, key := range r.Settings.Gateway.Keys {
			if key.Name == name {
				return key, nil
			}
			names = append(names, key.Name)
		}
	}
	return spec.Key{}, source.WithSuggestion(fmt.Errorf("the gateway has no key named %.70q", name), name, names)
}

func withVoided(keys []spec.Key, digests []string) (_ []spec.Key, names []string) {
	keys = slices.Clone(keys)
	for i, key := range keys {
		if slices.Contains(digests, key.Digest) {
			keys[i] = key.Voided()
			names = append(names, key.Name)
		}
	}
	return keys, names
}

// settleKeys keeps a release from bringing back a key that has been revoked or, by a rollback, one that was removed.
func (d *deployment) settleKeys(ctx context.Context, gateway *spec.Gateway) error {
	if len(gateway.Keys) == 0 || d.project() != spec.MainProject {
		return nil
	}
	if d.isRollback() {
		newest, err := d.newestAuthenticating(ctx)
		if err != nil {
			return err
		}
		if newest.Authenticates() {
			var removed []string
			gateway.Keys, removed = spec.KeysAfterRollback(gateway.Keys, newest.Keys)
			for _, name := range removed {
				d.warn("the key %q has been removed since, and stays out: to use it again, apply it from the project", name)
			}
		}
	}
	records, err := d.readRecords(ctx)
	if err != nil {
		return err
	}
	var revoked []string
	gateway.Keys, revoked = withVoided(gateway.Keys, records.RevokedKeys)
	for _, name := range revoked {
		d.warn("the key %q has been revoked, and admits nobody: replace it in the project", name)
	}
	return nil
}

// newestAuthenticating looks past releases with no authentication, so that a rollback can undo the loss of all keys.
func (d *deployment) newestAuthenticating(ctx context.Context) (spec.Gateway, error) {
	if gateway := d.former.Settings.Gateway; gateway.Authenticates() {
		return gateway, nil
	}
	entries, err := d.History(ctx)
	for _, entry := range entries {
		// One that is damaged says nothing.
		if r, err := d.Release(ctx, entry.Version); err == nil && r.Settings.Gateway.Authenticates() {
			return r.Settings.Gateway, nil
		}
	}
	return spec.Gateway{}, errors.Join(err, ctx.Err())
}
