package kvstore

import (
	"context"
	"slices"

	"github.com/hashicorp/consul/api"

	"tappet/internal/store"
)

// head lists the releases that are kept, newest first. Swapping it is what commits one.
type head struct {
	Releases []record `json:"releases"`
	// Restored says that the newest release was written back from a control plane's cache.
	// Another control plane may replace it with a higher version.
	Restored bool `json:"restored,omitempty"`

	index uint64
}

type record struct {
	store.Entry
	upload
}

func decodeHead(pair *api.KVPair) (h head, err error) {
	h.index, err = decodePair(pair, &h)
	return h, err
}

func (k kv) readHead(ctx context.Context) (head, error) {
	pair, err := k.get(ctx, headKey)
	if err != nil {
		return head{}, err
	}
	return decodeHead(pair)
}

func (h head) version() int64 {
	if len(h.Releases) == 0 {
		return 0
	}
	return h.Releases[0].Version
}

// follows reports whether the head is at the given release, which may be nil, or past it.
func (h head) follows(known *store.Release) bool {
	return known == nil || h.version() > known.Version || h.isAt(known)
}

// isAt reports whether the head's newest release is the given one, which may be nil.
func (h head) isAt(release *store.Release) bool {
	return release != nil && len(h.Releases) > 0 &&
		h.version() == release.Version && h.Releases[0].Time.Equal(release.Time)
}

func (h head) find(uploadID string) (record, bool) {
	i := slices.IndexFunc(h.Releases, func(r record) bool { return r.ID == uploadID })
	if i < 0 {
		return record{}, false
	}
	return h.Releases[i], true
}

// push makes a release the newest, unless the head has changed or the upload has been deleted.
func (k kv) push(ctx context.Context, h head, newest record, restored bool) (bool, error) {
	releases := append([]record{newest}, h.Releases...)
	kept := min(len(releases), store.Kept)
	also := []*api.KVTxnOp{{Verb: api.KVGet, Key: newest.markerKey()}}
	for _, dropped := range releases[kept:] {
		also = append(also, &api.KVTxnOp{Verb: api.KVDeleteTree, Key: uploadPrefix(dropped.ID)})
	}
	return k.swap(ctx, headKey, h.index, head{Releases: releases[:kept], Restored: restored}, also...)
}
