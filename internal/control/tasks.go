package control

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tappet/internal/control/release"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/util/sorting"
)

// candidates are the workers that run functions themselves, and what a release would give each.
type candidates struct {
	list func() []candidate
}

type candidate struct {
	label, zone string
	catalog     *release.Catalog
	draining    bool
	// report is nil unless the worker can be given a task now.
	report *link.Report
}

func newCandidates(latest *snapshot.Snapshot, r *release.Prepared) candidates {
	return candidates{sync.OnceValue(func() (all []candidate) {
		byClass := map[string]*release.Catalog{}
		for _, w := range latest.Topology.Workers {
			if w.Platform != nil {
				continue
			}
			class := r.ClassOf(w.Profile)
			if byClass[class] == nil {
				byClass[class] = r.CatalogFor(w.Profile, latest.Topology.Controllers)
			}
			c := candidate{label: w.Label, zone: w.Zone, catalog: byClass[class], draining: w.Draining}
			// A worker that says what machine it is takes tasks too.
			if seen := latest.Roster.Members[roster.KeyOf(spec.RoleWorker, w)]; seen.Linked && seen.Machine != "" {
				c.report = seen.Report
			}
			all = append(all, c)
		}
		return all
	})}
}

// permitted returns those that may run a function.
func (c candidates) permitted(function string) []candidate {
	return slices.DeleteFunc(slices.Clone(c.list()), func(w candidate) bool { return !w.catalog.Has(function) })
}

// byZone returns the labels of the permitted workers that can be asked, in the order in which to ask them.
// One that runs the function comes first, since it is known to be able. A zone may have none.
func (c candidates) byZone(function string) map[string][]string {
	workers := c.permitted(function)
	runs := func(w candidate) bool {
		return w.report != nil && w.report.Load != nil && w.report.Load.Instances[function] > 0
	}
	slices.SortFunc(workers, func(a, b candidate) int {
		return cmp.Or(sorting.TrueFirst(runs(a), runs(b)), cmp.Compare(a.label, b.label))
	})
	zones := map[string][]string{}
	for _, w := range workers {
		labels := zones[w.zone]
		if w.report != nil && !w.draining {
			labels = append(labels, w.label)
		}
		zones[w.zone] = labels
	}
	return zones
}

// assignment is a task that one of some workers should do. It goes on to the next if one is silent or unable.
type assignment struct {
	task spec.Task
	zone string
	// workers has those that are left. The first has the task.
	workers []string
	// result is from the worker by. Its state is empty if none has answered.
	result spec.TaskResult
	by     string
}

func (a *assignment) isOpen() bool {
	return len(a.workers) > 0 && a.result.State != spec.TaskDone && a.result.State != spec.TaskFailed
}

func (a *assignment) take(result spec.TaskResult) (movesOn bool) {
	if result.State != "" {
		a.result = result
		a.by = a.workers[0]
	} else if a.result.State == spec.TaskPending {
		a.result = spec.TaskResult{}
	}
	if movesOn = result.State == "" || result.State == spec.TaskUnable; movesOn {
		a.workers = a.workers[1:]
	}
	return movesOn
}

// carryOut asks until no assignment is open, or enough says so. If until comes first, it returns a PendingError.
func (p *Plane) carryOut(ctx context.Context, all []*assignment, until time.Time, enough func() bool) error {
	for movedOn := true; ctx.Err() == nil; {
		open := slices.DeleteFunc(slices.Clone(all), func(a *assignment) bool { return !a.isOpen() })
		switch {
		case len(open) == 0 || enough():
			return nil
		// The next request starts from each first worker again, so this one must get past those.
		case !movedOn && time.Now().After(until):
			return pending(open)
		}
		movedOn = p.askOnce(ctx, open)
	}
	return ctx.Err()
}

func (p *Plane) askOnce(ctx context.Context, open []*assignment) (movedOn bool) {
	const mostAtOnce = 64
	byWorker := map[string][]*assignment{}
	for _, a := range open {
		byWorker[a.workers[0]] = append(byWorker[a.workers[0]], a)
	}
	var mu sync.Mutex
	var asking errgroup.Group
	asking.SetLimit(mostAtOnce)
	for _, worker := range slices.Sorted(maps.Keys(byWorker)) {
		asking.Go(func() error {
			results := p.askWorker(ctx, worker, byWorker[worker])
			mu.Lock()
			defer mu.Unlock()
			for i, a := range byWorker[worker] {
				movedOn = a.take(results[i]) || movedOn
			}
			return nil
		})
	}
	_ = asking.Wait()
	return movedOn
}

// askWorker returns empty results if the worker is silent.
func (p *Plane) askWorker(ctx context.Context, worker string, assigned []*assignment) []spec.TaskResult {
	var tasks []spec.Task
	for _, a := range assigned {
		tasks = append(tasks, a.task)
		if a.task.Kind == spec.TaskCheck {
			for _, manifest := range a.task.Definition.Manifests() {
				p.server.Grant(worker, manifest)
			}
		}
	}
	if results := p.server.AskWorker(ctx, worker, tasks); results != nil {
		return results
	}
	return make([]spec.TaskResult, len(tasks))
}

func pending(open []*assignment) admin.PendingError {
	text := fmt.Sprintf("%s on %s: %s", open[0].task.Function, open[0].by, open[0].result.Detail)
	if len(open) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(open)-1)
	}
	return admin.PendingError(text)
}
