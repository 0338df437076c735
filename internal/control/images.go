package control

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"tappet/internal/analysis/proof"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

// An image's tag is resolved by a worker, since the registry may be in reach of no other machine. The release then
// stores NAME:TAG@DIGEST, which workers of every release understand.

// lookUpImages returns, by image, the best answer from the zones that may run it. The first digest decides.
func (p *Plane) lookUpImages(
	ctx context.Context, attempt string, functions map[string]spec.Function, moving []string, workers candidates,
	until time.Time,
) (map[string]*assignment, error) {
	var all []*assignment
	asked := map[[2]string]bool{}
	for _, name := range moving {
		image := functions[name].Image
		task := spec.Task{Kind: spec.TaskResolve, Attempt: attempt, Function: name, Definition: &spec.Function{}}
		task.Definition.Image = image
		for zone, labels := range workers.byZone(name) {
			// A zone's workers share their registry, and each would take seconds to find that it is down.
			if key := [2]string{image, zone}; !asked[key] && len(labels) > 0 {
				asked[key] = true
				all = append(all, &assignment{task: task, zone: zone, workers: labels[:1]})
			}
		}
	}
	slices.SortFunc(all, compareAssignments)
	best := map[string]*assignment{}
	allResolved := func() bool {
		for _, a := range all {
			if known := best[a.task.Definition.Image]; known == nil || !isResolved(known) && a.result.State != "" {
				best[a.task.Definition.Image] = a
			}
		}
		return !slices.ContainsFunc(slices.Collect(maps.Values(best)), func(a *assignment) bool { return !isResolved(a) })
	}
	err := p.carryOut(ctx, all, until, allResolved)
	allResolved()
	return best, err
}

// isResolved takes nil too.
func isResolved(a *assignment) bool {
	return a != nil && a.result.State == spec.TaskDone && spec.CheckDigest(a.result.Detail) == nil
}

func (d *deployment) resolveImages(
	ctx context.Context, functions map[string]spec.Function, moving []string, workers candidates,
) error {
	var answers map[string]*assignment
	if !d.local {
		var err error
		answers, err = d.lookUpImages(ctx, d.attempt, functions, moving, workers, d.until)
		if err != nil && (d.request.Attempt != "" || !errors.As(err, new(admin.PendingError))) {
			return err
		}
	}
	for _, name := range moving {
		f := functions[name]
		switch a, kept := answers[f.Image], f.FilledFrom(d.former.Functions[name]).Image; {
		case isResolved(a):
			f.Image += "@" + a.result.Detail
		case a == nil || a.result.State == "":
			f.Image = kept
		case kept != f.Image:
			d.warn("function %q keeps the image %s: on %s: %s", name, kept, a.by, a.result.Detail)
			f.Image = kept
		default:
			d.warn("function %q: the tag of %s is not resolved, so workers may run different builds: on %s: %s",
				name, f.Image, a.by, a.result.Detail)
		}
		functions[name] = f
	}
	return nil
}

// resolveLate resolves the tags of a release that was applied before any of their workers had joined.
// It leaves a release from before this process alone, whose workers may have run their builds for months.
// It returns when ctx ends.
func (p *Plane) resolveLate(ctx context.Context) {
	// awaited has the images that no worker could be asked about since they were applied.
	awaited := map[string]bool{}
	var version int64
	for !p.options.Supervised && backoff.Sleep(ctx, time.Second) {
		latest := p.loop.Snapshot()
		if latest.Target == nil || len(latest.Target.Release.MovingImages()) == 0 {
			continue
		}
		r := latest.Target.Release
		if r.Version != version && r.Time.After(p.started) {
			for _, name := range r.MovingImages() {
				awaited[r.Functions[name].Image] = true
			}
		}
		version = r.Version
		moving := slices.DeleteFunc(slices.Clone(r.MovingImages()), func(name string) bool {
			return !awaited[r.Functions[name].Image]
		})
		if len(moving) == 0 {
			continue
		}
		workers := newCandidates(latest, r)
		answers, _ := p.lookUpImages(ctx, rand.Text(), r.Functions, moving, workers, time.Now().Add(giveUpAfter))
		functions := maps.Clone(r.Functions)
		var resolved []string
		for _, name := range moving {
			f := functions[name]
			if a := answers[f.Image]; isResolved(a) {
				resolved = append(resolved, f.Image)
				f.Image += "@" + a.result.Detail
				functions[name] = f
			} else if a != nil && a.result.State != "" {
				delete(awaited, f.Image)
			}
		}
		if len(resolved) > 0 {
			note := admin.ResolveNote + proof.List(slices.Compact(resolved))
			_, _ = p.amend(ctx, r.Release, functions, store.Entry{Author: admin.AutomaticAuthor, Note: note})
		}
	}
}
