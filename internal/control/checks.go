package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// checkMachines refuses a new source that none of its function's workers could run.
func (d *deployment) checkMachines(functions map[string]spec.Function, workers candidates) error {
	for name, f := range functions {
		if _, anywhere := f.Source[spec.AnyArch]; anywhere || len(f.Source) == 0 ||
			f.SameInstances(d.former.Functions[name]) {
			continue
		}
		var able, unable []string
		var reason error
		for _, w := range workers.permitted(name) {
			if w.report == nil {
				continue
			}
			if _, err := f.SourceOn(w.report.Machine); err != nil {
				unable = append(unable, w.label)
				reason = fmt.Errorf("function %q cannot run on %s: %w", name, w.label, err)
			} else {
				able = append(able, w.label)
			}
		}
		if len(unable) > 0 && len(able) == 0 {
			return fmt.Errorf("%w\nnothing was stored; give its source a folder for each architecture", reason)
		} else if len(unable) > 0 {
			d.warn("%v", reason)
		}
	}
	return nil
}

// checkRevisions has each changed function started on one worker in each zone. It returns an error if one cannot.
// A zone that cannot be asked is left to its workers, which check again before they change over.
func (d *deployment) checkRevisions(ctx context.Context, functions map[string]spec.Function, workers candidates) error {
	if d.request.SkipCheck {
		return nil
	}
	var all []*assignment
	for name, f := range functions {
		old, existed := d.former.Functions[name]
		if existed && f.IsChecked() && old.Native() && !f.SameInstances(old) && !f.SameInstances(serving(old)) {
			all = append(all, d.assignChecks(name, f, workers)...)
		}
	}
	slices.SortFunc(all, compareAssignments)
	hasFailed := func(a *assignment) bool { return a.result.State == spec.TaskFailed }
	err := d.carryOut(ctx, all, d.until, func() bool { return slices.ContainsFunc(all, hasFailed) })
	if i := slices.IndexFunc(all, hasFailed); i >= 0 {
		return api.CannotStart(
			fmt.Errorf("%s\nnothing was stored, and the old revision still serves", describeFailure(all[i])),
		)
	}
	if errors.As(err, new(admin.PendingError)) && d.request.Attempt == "" {
		d.warn("stored before the checks had ended: %v", err)
		return nil
	}
	for _, a := range all {
		switch {
		case err != nil || d.local && a.result.State == "":
		case a.result.State == spec.TaskUnable:
			d.warn("%s\nthe old revision cannot start there either", describeFailure(a))
		case a.result.State == "":
			d.warn("function %q was not checked in the zone %q, where no worker could be asked", a.task.Function, a.zone)
		}
	}
	return err
}

func (d *deployment) assignChecks(name string, f spec.Function, workers candidates) (all []*assignment) {
	f.Rolling = nil
	task := spec.Task{Kind: spec.TaskCheck, Attempt: d.attempt, Function: name, Definition: &f}
	for zone, labels := range workers.byZone(name) {
		if !d.local {
			all = append(all, &assignment{task: task, zone: zone, workers: labels})
			continue
		}
		for _, label := range labels {
			all = append(all, &assignment{task: task, zone: zone, workers: []string{label}})
		}
	}
	return all
}

func compareAssignments(a, b *assignment) int {
	return cmp.Or(
		cmp.Compare(a.task.Function, b.task.Function),
		cmp.Compare(a.zone, b.zone),
		slices.Compare(a.workers, b.workers),
	)
}

func describeFailure(a *assignment) string {
	return fmt.Sprintf("function %q: revision %s cannot start on %s: %s",
		a.task.Function, a.task.Definition.Revision(), a.by, withOutput(a.result))
}

// withOutput indents a function's own lines, and keeps them from controlling a terminal.
func withOutput(result spec.TaskResult) string {
	lines := slices.Concat([]string{result.Detail}, result.Output)
	for i, line := range lines {
		lines[i] = strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, line)
	}
	return strings.Join(lines, "\n  | ")
}
