package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/api"
	"tappet/internal/control/release"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// deployment is what an apply does between judging a release and storing it: it resolves images' tags, secures the
// code, plans rollouts, and has new revisions checked.
//
// It keeps no state. Workers and peers keep theirs by the attempt, so a request that is sent again finds the work where
// it was, even through another control plane.
type deployment struct {
	*Plane
	request admin.Apply
	former  *store.Release
	// local is for an edit under "tappet up". Every worker checks at once, and there are no steps and no digests.
	local bool

	attempt string
	// until is when to stop waiting for workers and peers.
	until    time.Time
	warnings []string
}

// A client that asks again is told how far the work has come. One that cannot waits as long as its request may last.
const pendingAfter, giveUpAfter = 500 * time.Millisecond, 20 * time.Second

func (d *deployment) store(
	ctx context.Context, prepared *release.Prepared, breaches proof.Breaches, unenforced []string, ifVersion int64,
) (store.Entry, error) {
	next := *prepared.Release
	if len(breaches) > 0 {
		if d.request.Force == "" {
			return store.Entry{}, breaches
		}
		next.Forced = d.request.Force
		next.Broke = breaches.Names()
	}
	next.SetUnenforced(unenforced)
	hazards := spec.Hazards(d.project(), d.former.Content, next.Content)
	if d.request.AskFirst && len(hazards) > 0 {
		return store.Entry{}, admin.HazardError(strings.Join(hazards, "\n"))
	}
	d.warnings = append(hazards, d.warnings...)
	if !d.changesNoCode(prepared) {
		if err := d.deploy(ctx, &next); err != nil {
			return store.Entry{}, err
		}
	}
	entry, err := d.commit(ctx, next, ifVersion)
	for _, warning := range d.warnings {
		if err == nil && d.request.Warn != nil {
			d.request.Warn(warning)
		}
	}
	return entry, err
}

// changesNoCode spares a change of the script from going through every function.
func (d *deployment) changesNoCode(next *release.Prepared) bool {
	target := d.loop.Snapshot().Target
	return target != nil && target.Release.Release == d.former && target.Release.HasFunctionsOf(next) &&
		len(next.MovingImages())+len(next.Manifests()) == 0
}

func (d *deployment) deploy(ctx context.Context, next *store.Release) error {
	d.attempt = cmp.Or(d.request.Attempt, rand.Text())
	d.until = time.Now().Add(pendingAfter)
	if d.request.Attempt == "" {
		d.until = time.Now().Add(giveUpAfter)
	}
	written, err := d.preparer.Prepare(next, nil)
	if err != nil {
		return api.Invalid(err)
	}
	workers := newCandidates(d.loop.Snapshot(), written)
	functions := maps.Clone(next.Functions)
	moving := slices.DeleteFunc(slices.Clone(written.MovingImages()), func(name string) bool {
		return functions[name].Owner() != d.project() && !d.local
	})
	if err := d.resolveImages(ctx, functions, moving, workers); err != nil {
		return err
	}
	if err := d.planRollouts(functions); err != nil {
		return api.Invalid(err)
	}
	final := *next
	final.Functions = functions
	prepared, err := d.preparer.Prepare(&final, nil)
	if err == nil {
		err = d.checkMachines(functions, workers)
	}
	if err != nil {
		return api.Invalid(err)
	}
	if err := d.secureCode(ctx, prepared.Manifests(), d.until); err != nil {
		return err
	}
	if err := d.checkRevisions(ctx, functions, workers); err != nil {
		return err
	}
	*next = final
	return nil
}

func (d *deployment) warn(format string, args ...any) {
	const most = 20
	if len(d.warnings) < most {
		d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
	}
}

func (d *deployment) isRollback() bool {
	_, err := fmt.Sscanf(d.request.Note, admin.RollbackNote, new(int64))
	return err == nil
}

// serving returns the revision that took a function's calls before any rollout that is under way.
func serving(f spec.Function) spec.Function {
	if f.Rolling != nil {
		return f.Rolling.Previous
	}
	return f
}
