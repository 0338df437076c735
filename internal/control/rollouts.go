package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

// A rollout's state is part of the release, and each step is a version. So it is stored, ordered and handed out as any
// change is. Every control plane drives it, and the store lets only one of them take each step.

// planRollouts sets the state of each function's rollout. What the client sent counts only for a rollback.
func (d *deployment) planRollouts(functions map[string]spec.Function) error {
	for name, f := range functions {
		if f.Owner() != d.project() && !d.local {
			continue
		}
		// A rollback is immediate, unless it is to a revision that never finished its rollout.
		immediate := d.local || d.isRollback() && f.Rolling == nil
		f.Rolling = nil
		old, existed := d.former.Functions[name]
		if existed && !immediate && f.Rollout != nil && len(f.Rollout.Steps) > 0 && !f.SameRevision(serving(old)) {
			if err := checkSideBySide(f, serving(old)); err != nil {
				return fmt.Errorf("function %q: %w", name, err)
			}
			f.Rolling = &spec.Rolling{Previous: f.Running(serving(old)), Since: time.Now().UTC()}
			if old.Rolling != nil && f.SameRevision(old) && reflect.DeepEqual(f.Rollout.Steps, old.Rollout.Steps) {
				f.Rolling.Step = old.Rolling.Step
				f.Rolling.Since = old.Rolling.Since
			}
			d.warnOfUnknownZones(name, f.Rollout.Steps)
		}
		functions[name] = f
	}
	return nil
}

// checkSideBySide refuses what gateways must know of a function, since they cannot tell its revisions apart.
func checkSideBySide(next, old spec.Function) error {
	alike := next.Forwarding
	alike.Names = old.Names
	if next.Native() != old.Native() || !reflect.DeepEqual(alike, old.Forwarding) {
		return errors.New("a rollout with steps cannot also change platform, idempotent, protocol, max_upload or prefix, " +
			"or whether workers run the function themselves: apply that first, or leave out the steps")
	}
	return nil
}

func (d *deployment) warnOfUnknownZones(name string, steps []spec.RolloutStep) {
	known := map[string]bool{}
	for _, w := range d.loop.Snapshot().Topology.Workers {
		known[w.Zone] = true
	}
	for _, step := range steps {
		for _, zone := range step.Zones {
			if !known[zone] {
				d.warn("function %q: no worker is in the zone %q of its rollout", name, zone)
			}
		}
	}
}

// driveRollouts returns when ctx ends.
func (p *Plane) driveRollouts(ctx context.Context) {
	failed := false
	for backoff.Sleep(ctx, saveEvery) {
		latest := p.loop.Snapshot()
		rollouts := latest.Rollouts()
		i := slices.IndexFunc(rollouts, func(r admin.Rollout) bool { return r.Abort != "" || r.Awaits == "" })
		if i < 0 || latest.Topology.Stale || latest.Stored.Version() != latest.Version() {
			continue
		}
		move := admin.MoveRollout{Function: rollouts[i].Function, Action: admin.Promote, Author: admin.AutomaticAuthor}
		if rollouts[i].Abort != "" {
			move.Action = admin.Abort
		}
		moveCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		entry, err := p.move(moveCtx, latest.Target.Release.Release, move, rollouts[i].Abort)
		cancel()
		switch {
		case err == nil:
			p.options.Log.Info(entry.Note, "version", entry.Version)
		case !failed && !errors.Is(err, store.ErrConflict) && ctx.Err() == nil:
			p.options.Log.Error("cannot store a rollout's next step", "function", move.Function, "error", err)
		}
		failed = err != nil
	}
}

// MoveRollout acts on the step that this control plane last heard of. If that has ended meanwhile, it fails.
func (p *Plane) MoveRollout(ctx context.Context, request admin.MoveRollout) (store.Entry, error) {
	latest := p.loop.Snapshot()
	seen, err := functionIn(ctx, latest, request.Function)
	switch {
	case err != nil:
		return store.Entry{}, err
	case seen.Rolling == nil:
		return store.Entry{}, api.Invalid(fmt.Errorf("%q has no rollout under way", request.Function))
	case !slices.Contains([]admin.RolloutAction{admin.Promote, admin.Finish, admin.Abort}, request.Action):
		return store.Entry{}, api.Invalid(fmt.Errorf("there is no action %.40q", request.Action))
	}
	for current := latest.Target.Release.Release; ; {
		entry, err := p.move(ctx, current, request, "by an operator")
		if !errors.Is(err, store.ErrConflict) {
			return entry, err
		}
		if current, err = p.newestStored(ctx, current); err != nil || current == nil {
			return store.Entry{}, cmp.Or(err, store.ErrConflict)
		}
		now := current.Functions[request.Function]
		isSameRollout := now.Rolling != nil && now.SameRevision(seen)
		if !isSameRollout || request.Action != admin.Abort && !now.Rolling.Since.Equal(seen.Rolling.Since) {
			return store.Entry{}, fmt.Errorf("%w: the rollout has moved on meanwhile", store.ErrConflict)
		}
	}
}

func (p *Plane) move(
	ctx context.Context, current *store.Release, request admin.MoveRollout, whyAborted string,
) (store.Entry, error) {
	f := current.Functions[request.Function]
	note := fmt.Sprintf("%s%s, revision %s: ", admin.RolloutNote, request.Function, f.Revision())
	switch step := f.Rolling.Step + 1; {
	case request.Action == admin.Abort:
		f = f.Rolling.Previous
		note += fmt.Sprintf("aborted in step %d: %.500s", step, whyAborted)
	case request.Action == admin.Finish || step == len(f.Rollout.Steps):
		f.Rolling = nil
		note += "finished"
	default:
		f.Rolling = &spec.Rolling{Previous: f.Rolling.Previous, Step: step, Since: time.Now().UTC()}
		note += fmt.Sprintf("step %d of %d", step+1, len(f.Rollout.Steps))
	}
	functions := maps.Clone(current.Functions)
	functions[request.Function] = f
	return p.amend(ctx, current, functions, store.Entry{Author: request.Author, Note: note, Project: f.Project})
}

// amend stores the current release again with other revisions. Placement stays as it is, so no invariant is judged.
func (p *Plane) amend(
	ctx context.Context, current *store.Release, functions map[string]spec.Function, entry store.Entry,
) (store.Entry, error) {
	next := store.Release{Entry: entry, Content: current.Content}
	next.Functions = functions
	next.SetUnenforced(current.Unenforced())
	return p.commit(ctx, next, current.Version)
}
