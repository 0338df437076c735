package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"syscall"
	"time"

	"tappet/internal/code/blobs"
	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

var errNoCodeStore = api.Invalid(errors.New("this control plane keeps no code"))

// LackingCode returns those of the blobs that must be uploaded.
func (p *Plane) LackingCode(_ context.Context, asked admin.Digests) (admin.Digests, error) {
	if p.options.Code == nil {
		return admin.Digests{}, errNoCodeStore
	}
	return admin.Digests{Digests: slices.DeleteFunc(asked.Digests, p.options.Code.Keep)}, nil
}

// PutCode stores a blob.
func (p *Plane) PutCode(digest string, content io.Reader) error {
	if p.options.Code == nil {
		return errNoCodeStore
	}
	if err := spec.CheckDigest(digest); err != nil {
		return api.Invalid(err)
	}
	switch err := p.options.Code.Put(digest, content); {
	case errors.Is(err, blobs.ErrDamaged):
		return api.Invalid(errors.New("a layer does not match its digest: did a file change while it was sent?"))
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return api.StoreFailed(fmt.Errorf("the disk of the control plane %q is full", p.options.Profile.Label))
	default:
		return api.StoreFailed(err)
	}
}

// OpenCode returns a blob. If it is not here, it first copies the manifest's from a peer.
func (p *Plane) OpenCode(ctx context.Context, manifest, digest string) (io.ReadCloser, error) {
	if p.options.Code == nil {
		return nil, errNoCodeStore
	}
	if err := errors.Join(spec.CheckDigest(manifest), spec.CheckDigest(digest)); err != nil {
		return nil, api.Invalid(err)
	}
	if file, err := p.options.Code.Open(digest); err == nil {
		return file, nil
	}
	if err := p.server.CopyCode(ctx, manifest); err != nil {
		return nil, api.StoreFailed(fmt.Errorf("the code %.19s: %w", manifest, err))
	}
	return p.options.Code.Open(digest)
}

// secureCode returns once the manifests are here and, if there are peers, at one of those too.
func (p *Plane) secureCode(ctx context.Context, manifests []string, until time.Time) error {
	if len(manifests) == 0 {
		return nil
	}
	if p.options.Code == nil {
		return errNoCodeStore
	}
	copying, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	for _, manifest := range manifests {
		switch err := p.server.CopyCode(copying, manifest); {
		case errors.Is(err, context.DeadlineExceeded):
			return admin.PendingError("copying the code from another control plane")
		case err != nil:
			return api.Invalid(fmt.Errorf("the code %.19s: %w\nnothing was stored; apply it from its project", manifest, err))
		}
	}
	for {
		result := p.server.CopyToPeers(ctx, manifests)
		switch {
		case result.State == spec.TaskDone:
			return nil
		case result.State == spec.TaskFailed:
			return api.StoreFailed(fmt.Errorf("no second copy of the code could be made: %s\nnothing was stored", result.Detail))
		case !backoff.Sleep(copying, 50*time.Millisecond):
			return admin.PendingError(result.Detail)
		}
	}
}

// keptUnused spares what an apply has uploaded while its checks run, and what a peer has yet to hear a release for.
const keptUnused, collectEvery = time.Hour, 10 * time.Minute

// keepCode copies the code of every stored release from peers, and removes what none needs. It returns when ctx ends.
func (p *Plane) keepCode(ctx context.Context) {
	k := &codeKeeper{Plane: p, byVersion: map[store.Entry][]string{}}
	var version int64
	var due time.Time
	retry := backoff.New(time.Second, collectEvery)
	for p.options.Code != nil && backoff.Sleep(ctx, saveEvery) {
		target := p.loop.Snapshot().Target
		if target == nil || target.Release.Version == version && time.Now().Before(due) {
			continue
		}
		if target.Release.Version != version {
			retry.Reset()
		}
		version = target.Release.Version
		due = time.Now().Add(collectEvery)
		if err := k.keep(ctx, target.Release.Manifests()); err != nil && ctx.Err() == nil {
			p.options.Log.Warn("this control plane does not have the code of every release yet", "error", err)
			due = time.Now().Add(retry.NextBackOff())
		}
	}
}

type codeKeeper struct {
	*Plane
	// byVersion has the manifests of each release in the history, since reading fifty large ones takes long.
	byVersion map[store.Entry][]string
}

func (k *codeKeeper) keep(ctx context.Context, served []string) error {
	if len(served) == 0 && k.options.Code.IsEmpty() {
		return nil
	}
	// What is served comes first, and needs no store.
	copyErr := k.copyLacking(ctx, served)
	stored, err := k.storedManifests(ctx)
	if err != nil {
		return err
	}
	needed := slices.Concat(served, stored)
	return errors.Join(
		cmp.Or(copyErr, k.copyLacking(ctx, stored)),
		k.options.Code.Collect(needed, time.Now().Add(-keptUnused)),
	)
}

func (k *codeKeeper) copyLacking(ctx context.Context, manifests []string) (last error) {
	for _, manifest := range manifests {
		// A manifest is stored after its layers. Looking at all of those for each release would take long.
		if !k.options.Code.Keep(manifest) {
			last = cmp.Or(k.server.CopyCode(ctx, manifest), last)
		}
	}
	return last
}

// storedManifests fails unless it can read every release, so that nothing is collected in doubt.
func (k *codeKeeper) storedManifests(ctx context.Context) (all []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	entries, err := k.History(ctx)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("the store is empty, and may have been lost")
	}
	maps.DeleteFunc(k.byVersion, func(entry store.Entry, _ []string) bool { return !slices.Contains(entries, entry) })
	for _, entry := range entries {
		if _, known := k.byVersion[entry]; !known {
			r, err := k.Release(ctx, entry.Version)
			if err != nil {
				return nil, err
			}
			k.byVersion[entry] = spec.Manifests(r.Functions)
		}
		all = append(all, k.byVersion[entry]...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
