package revision

import (
	"time"

	"tappet/internal/spec"
)

// Job is a task that has begun.
type Job struct {
	// Ended is closed once Result is no longer pending.
	Ended  <-chan struct{}
	Result func() spec.TaskResult
}

// Finished returns a job that has its result already.
func Finished(state spec.TaskState, detail string) Job {
	ended := make(chan struct{})
	close(ended)
	return Job{ended, func() spec.TaskResult { return spec.TaskResult{State: state, Detail: detail} }}
}

// Check begins a check of a revision that has not been applied yet, or returns the one that this attempt began.
func (k *Keeper) Check(attempt, name string, definition spec.Function) Job {
	k.mu.Lock()
	defer k.mu.Unlock()
	f := k.function(name)
	if f.serving != nil && f.serving.SameInstances(definition) {
		return Finished(spec.TaskDone, "")
	}
	c := f.find(definition)
	// What an earlier attempt found may have been mended since, or broken.
	if c == nil || c.attempt != attempt && c.result.State != spec.TaskPending && (!c.isWanted || c.failure != "") {
		c = k.begin(f, definition, c, nil)
	}
	f.asked = c
	return k.job(f, c, attempt)
}

// Restart starts a new instance of a function, and only then calls replace. It does so once for each attempt.
func (k *Keeper) Restart(attempt, name string, replace func()) Job {
	runs := k.options.Runs(name)
	k.mu.Lock()
	defer k.mu.Unlock()
	f := k.functions[name]
	if f == nil || f.serving == nil {
		return Finished(spec.TaskDone, spec.NoInstances)
	}
	if f.restart != nil && f.restart.attempt == attempt {
		return k.job(f, f.restart, attempt)
	}
	// An instance that a check holds is from before the restart too.
	for _, c := range f.checks {
		if held := c.take(); held != nil {
			k.tasks.Go(held.Stop)
		}
	}
	switch {
	case !runs:
		return Finished(spec.TaskDone, spec.NoInstances)
	case !f.serving.IsChecked():
		k.tasks.Go(replace)
		f.restart = passedCheck(*f.serving)
	default:
		f.restart = k.begin(f, *f.serving, f.restart, replace)
	}
	return k.job(f, f.restart, attempt)
}

func (k *Keeper) job(f *function, c *check, attempt string) Job {
	c.attempt = attempt
	c.askedAt = time.Now()
	if c.expiry != nil {
		c.expiry.Stop()
	}
	c.expiry = time.AfterFunc(stillAsked, func() {
		k.options.Changed()
		time.AfterFunc(askedFor, k.options.Changed)
	})
	return Job{c.ended, func() spec.TaskResult {
		k.mu.Lock()
		defer k.mu.Unlock()
		if c.result.State == spec.TaskPending {
			return spec.TaskResult{State: spec.TaskPending, Detail: k.progress(f, c)}
		}
		return c.result
	}}
}
