package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

// Forget drops a member that has gone for good, so that it no longer counts as one that is down.
// If it comes back all the same, it joins as a new one.
func (p *Plane) Forget(ctx context.Context, role spec.Role, label string) error {
	latest := p.loop.Snapshot()
	dead, running, err := latest.Forgettable(roster.Name{Role: role, Label: label})
	if err != nil {
		return api.Invalid(err)
	}
	marked, err := p.marksFor(latest, dead)
	// A controller's zone can be forgotten without, as in the first release.
	if err != nil && role != spec.RoleController {
		return api.Invalid(err)
	}
	// The roster goes first, or rememberControllers could write the zone again.
	if err := p.loop.postAndWait(ctx, func(s *state) { s.roster.Forget(dead) }); err != nil {
		return err
	}
	err = p.options.Store.Mark(ctx, func(marks *store.Marks) {
		marks.Forgotten = append(marks.Forgotten, marked...)
		isIt := func(name string) bool { return name == label }
		switch {
		case running:
		case role == spec.RoleWorker:
			marks.DrainedWorkers = slices.DeleteFunc(marks.DrainedWorkers, isIt)
		case role == spec.RoleController:
			delete(marks.ControllerZones, label)
			marks.DrainedControllers = slices.DeleteFunc(marks.DrainedControllers, isIt)
		}
	})
	if err != nil {
		return api.StoreFailed(err)
	}
	p.LogAction(ctx, "forgot a "+string(role), string(role), label)
	// It is stored, so a slow store's news only delays the status.
	shown, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, _ = p.loop.await(shown, func(s *snapshot.Snapshot) bool {
		_, _, err := s.Forgettable(roster.Name{Role: role, Label: label})
		return err != nil
	})
	return nil
}

// marksFor returns what must be stored to keep the members out. We may not deregister them from Consul, and peers
// remember them too. A lone control plane with no discovery needs nothing.
func (p *Plane) marksFor(latest *snapshot.Snapshot, dead []roster.Key) (marks []store.Forgotten, err error) {
	if p.options.Source == nil && p.options.Peers == nil {
		return nil, nil
	}
	for _, key := range dead {
		if key.Address != "" {
			marks = append(marks, store.Forgotten{Role: key.Role, Label: key.Label, Address: key.Address, At: time.Now().UTC()})
		}
	}
	needed := features.Needed(store.Marks{Forgotten: marks})
	for address, peer := range latest.Roster.Peers {
		if len(features.Missing(needed, peer.Features)) > 0 {
			return nil, fmt.Errorf("the control plane at %s can only forget controllers: upgrade it first", address)
		}
	}
	return marks, nil
}

// expireForgotten removes the marks that hide nobody any more. It returns when ctx ends.
func (p *Plane) expireForgotten(ctx context.Context) {
	for backoff.Sleep(ctx, time.Second) {
		spent := p.loop.Snapshot().SpentMarks()
		if len(spent) == 0 {
			continue
		}
		markCtx, cancel := context.WithTimeout(ctx, 2*time.Second)
		err := p.options.Store.Mark(markCtx, func(marks *store.Marks) {
			marks.Forgotten = slices.DeleteFunc(marks.Forgotten, func(f store.Forgotten) bool {
				return slices.ContainsFunc(spent, f.Equal)
			})
		})
		cancel()
		if err != nil {
			p.options.Log.Debug("cannot remove the marks of forgotten members; will retry", "error", err)
		}
	}
}
