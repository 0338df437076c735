package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"tappet/internal/control/api"
	"tappet/internal/control/snapshot"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
	"tappet/internal/store"
)

// checkFeatures refuses a release that a connected control plane or member could not read whole.
func checkFeatures(latest *snapshot.Snapshot, toStore any, toServe func(spec.Role) []string) error {
	lacking := slices.Concat(
		latest.Lacking(spec.RoleWorker, toServe(spec.RoleWorker)),
		latest.Lacking(spec.RoleGateway, toServe(spec.RoleGateway)))
	needed := sync.OnceValue(func() []string { return features.Needed(toStore) })
	for _, address := range slices.Sorted(maps.Keys(latest.Roster.Peers)) {
		if missing := features.Missing(needed(), latest.Roster.Peers[address].Features); len(missing) > 0 {
			lacking = append(lacking, fmt.Sprintf("the control plane at %s lacks the features %q", address, missing))
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return fmt.Errorf("%s\nnothing was stored; upgrade those first", strings.Join(firstOf(lacking, 10), "\n"))
}

// firstOf replaces the items past the first few with their number.
func firstOf(items []string, shown int) []string {
	if len(items) <= shown {
		return items
	}
	return append(items[:shown:shown], fmt.Sprintf("and %d more", len(items)-shown))
}

// checkStorable is checkFeatures for what only control planes read.
func checkStorable(latest *snapshot.Snapshot, toStore any) error {
	return checkFeatures(latest, toStore, func(spec.Role) []string { return nil })
}

// checkPeersCanRead covers what the control plane itself adds to a release, which no member is sent.
func checkPeersCanRead(latest *snapshot.Snapshot, r store.Release) error {
	added := spec.Content{Enforcement: r.Enforcement}
	return checkStorable(latest, added)
}

// checkRollback refuses a rollback that has lost part of its release. A client rolls back by reading a release and
// applying it again, and one that is older than the release drops the keys that it does not know.
func (p *Plane) checkRollback(ctx context.Context, request admin.Apply) error {
	var version int64
	if _, err := fmt.Sscanf(request.Note, admin.RollbackNote, &version); err != nil {
		return nil
	}
	// The note is free text, so it may name a version that is not there.
	original, err := p.Release(ctx, version)
	if errors.Is(err, store.ErrNoVersion) {
		return nil
	} else if err != nil {
		return err
	}
	// These are decided anew for each version.
	original.Enforcement = nil
	original.LeastLoaded = false
	project := cmp.Or(request.Project, spec.MainProject)
	had, has := features.Needed(original.PartOf(project)), features.Needed(request.Content.PartOf(project))
	if lost := features.Missing(had, has); len(lost) > 0 {
		return api.Invalid(fmt.Errorf("version %d has the features %q, which this client has dropped: upgrade it",
			version, lost))
	}
	return nil
}
