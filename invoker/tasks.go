package invoker

import (
	"context"
	"time"

	"tappet/internal/spec"
	"tappet/invoker/internal/image"
	"tappet/invoker/internal/revision"
)

// Do begins tasks, or finds those that have begun, and returns their results once all have ended or ctx has.
func (inv *Invoker) Do(ctx context.Context, tasks []Task) []TaskResult {
	jobs := make([]revision.Job, len(tasks))
	for i, task := range tasks {
		jobs[i] = inv.begin(task)
	}
	results := make([]TaskResult, len(tasks))
	for i, job := range jobs {
		select {
		case <-job.Ended:
		case <-ctx.Done():
		}
		results[i] = job.Result()
	}
	return results
}

func (inv *Invoker) begin(task Task) revision.Job {
	switch {
	case task.Kind == spec.TaskRestart:
		return inv.keeper.Restart(task.Attempt, task.Function, func() { inv.pool.Restart(task.Function) })
	case task.Kind == spec.TaskCheck && task.Definition != nil:
		return inv.keeper.Check(task.Attempt, task.Function, *task.Definition)
	case task.Kind == spec.TaskResolve && task.Definition != nil:
		return inv.resolveImage(task.Attempt, task.Definition.Image)
	}
	return revision.Finished(spec.TaskUnable, "this invoker does not know the task: upgrade it")
}

// resolveImage asks the registry once for each attempt.
func (inv *Invoker) resolveImage(attempt, reference string) revision.Job {
	const patience, remembered = 5 * time.Second, time.Hour
	ended := make(chan struct{})
	var result TaskResult
	job := revision.Job{Ended: ended, Result: func() TaskResult {
		select {
		case <-ended:
			return result
		default:
			return TaskResult{State: spec.TaskPending, Detail: "looking up " + reference}
		}
	}}
	key := [2]string{attempt, reference}
	if known, found := inv.resolved.LoadOrStore(key, job); found {
		return known.(revision.Job)
	}
	time.AfterFunc(remembered, func() { inv.resolved.Delete(key) })
	go func() {
		defer close(ended)
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		digest, err := image.Resolve(ctx, reference)
		result = TaskResult{State: spec.TaskDone, Detail: digest}
		if err != nil {
			result = TaskResult{State: spec.TaskUnable, Detail: err.Error()}
		}
	}()
	return job
}
