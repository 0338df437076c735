package control

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strings"

	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// heldOrigins yields the release that each connected member holds, if it has one.
func heldOrigins(view roster.View) iter.Seq2[roster.Key, store.Origin] {
	return func(yield func(roster.Key, store.Origin) bool) {
		reported := func(seen roster.Sighting) (origin store.Origin) {
			if seen.Linked && seen.Version > 0 {
				return seen.Origin()
			}
			return origin
		}
		for key, streams := range view.Proxies {
			origin := reported(view.Members[key])
			for _, proxy := range streams {
				origin.Version = max(origin.Version, proxy.Held)
			}
			if origin.Version > 0 && !yield(key, origin) {
				return
			}
		}
		for key, seen := range view.Members {
			hasEnvoy := key.Role != spec.RoleWorker && view.Proxies[key] != nil
			if origin := reported(seen); origin.Version > 0 && !hasEnvoy && !yield(key, origin) {
				return
			}
		}
	}
}

// compareOrigins finds the members whose release our store does not cover, since it is empty, older or another one.
// It fills in the snapshot's Left and Doubted, and returns the problem, if there is one.
func (s *state) compareOrigins(next *snapshot.Snapshot) (problem string) {
	identity := s.stored.Identity
	// A member may be ahead of us just because a peer, or our store, is.
	newest := s.stored.Version()
	for _, peer := range next.Roster.Peers {
		newest = max(newest, peer.Version)
	}
	holders := 0
	disputed := map[roster.Key]store.Origin{}
	next.Left = map[roster.Key]bool{}
	for key, held := range heldOrigins(next.Roster) {
		holders++
		if !identity.Covers(next.Version(), held) {
			next.Left[key] = true
		}
		if !identity.Covers(newest, held) {
			disputed[key] = held
		}
	}
	if len(disputed) == 0 {
		return ""
	}
	// One stray member must not keep a working system from taking in new ones.
	next.Doubted = 2*len(disputed) >= holders
	for key, seen := range next.Roster.Members {
		if seen.Linked && next.Withholds(next.Version(), seen.Origin()) {
			next.Left[key] = true
		}
	}
	return describeDisagreement(s.stored.State, disputed, next.Doubted)
}

func describeDisagreement(stored store.State, disputed map[roster.Key]store.Origin, doubted bool) string {
	var members []string
	for key, held := range disputed {
		text := fmt.Sprintf("the %s %s holds version %d", key.Role, key.Label, held.Version)
		if stored.Identity.IsOther(held) {
			text += " from a different store"
		}
		members = append(members, text)
	}
	slices.Sort(members)
	members = firstOf(members, 5)
	ours := fmt.Sprintf("is at version %d", stored.Version())
	if stored.Release == nil {
		ours = "is empty"
	}
	effect := "they are left as they are"
	if doubted {
		effect += ", and new members get nothing"
	}
	return fmt.Sprintf("the store %s, but %s: %s, until the right state is restored, or the next apply or rollback",
		ours, strings.Join(members, ", "), effect)
}

// logDisagreement logs when one begins and ends.
func logDisagreement(log *slog.Logger, before, after string) {
	switch {
	case before == "" && after != "":
		log.Error("the store disagrees with the members", "problem", after)
	case before != "" && after == "":
		log.Info("the store no longer disagrees with any member")
	}
}

// storeAboveMembers commits a release under a version that every member may be given, and that follows those in held.
func (p *Plane) storeAboveMembers(
	ctx context.Context, next store.Release, ifVersion int64, held []store.Origin,
) (store.Entry, error) {
	superseder, hasIdentity := p.options.Store.(store.Superseder)
	if !hasIdentity {
		return p.options.Store.Commit(ctx, next, ifVersion)
	}
	view, err := p.awaitRejoin(ctx)
	if err != nil {
		return store.Entry{}, err
	}
	for _, origin := range heldOrigins(view) {
		held = append(held, origin)
	}
	// One that has lost its link for now must take the release when it returns.
	for _, seen := range view.Members {
		if !seen.Linked && seen.Version > 0 {
			held = append(held, seen.Origin())
		}
	}
	slices.SortFunc(held, func(a, b store.Origin) int { return cmp.Compare(a.Store, b.Store) })
	return superseder.Supersede(ctx, next, ifVersion, held)
}
