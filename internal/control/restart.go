package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

// Restart has every worker replace a function's instances, each once a new one has started.
func (p *Plane) Restart(ctx context.Context, request admin.Restart) (admin.Restarted, error) {
	latest := p.loop.Snapshot()
	f, err := functionIn(ctx, latest, request.Function)
	if err == nil && !f.Starts() {
		err = api.Invalid(fmt.Errorf("%q has no command or image, so no worker starts its instances", request.Function))
	}
	if err != nil {
		return admin.Restarted{}, err
	}
	task := spec.Task{Kind: spec.TaskRestart, Attempt: cmp.Or(request.Attempt, rand.Text()), Function: request.Function}
	byWorker := map[string]*assignment{}
	for _, w := range newCandidates(latest, latest.Target.Release).permitted(request.Function) {
		byWorker[w.label] = &assignment{task: task}
		if w.report != nil {
			byWorker[w.label].workers = []string{w.label}
		}
	}
	all := slices.SortedFunc(maps.Values(byWorker), compareAssignments)
	if err := p.carryOut(ctx, all, time.Now().Add(pendingAfter), func() bool { return false }); err != nil {
		return admin.Restarted{}, err
	}
	result := admin.Restarted{Done: []string{}, Failed: map[string]string{}}
	for _, label := range slices.Sorted(maps.Keys(byWorker)) {
		switch a := byWorker[label]; {
		case a.result.State == spec.TaskDone && a.result.Detail == spec.NoInstances:
			result.Idle = append(result.Idle, label)
		case a.result.State == spec.TaskDone:
			result.Done = append(result.Done, label)
		case a.result.State == "":
			result.Silent = append(result.Silent, label)
		default:
			result.Failed[label] = withOutput(a.result)
		}
	}
	p.LogAction(ctx, "restarted a function", "function", request.Function)
	return result, nil
}
