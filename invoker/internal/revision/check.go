package revision

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/backoff"
	"tappet/invoker/internal/pool"
)

// check is one try to start a revision. The keeper's mutex guards it.
//
// Its instance takes no room in the pool until a call needs it. Otherwise it could keep the old revision from serving.
type check struct {
	definition spec.Function
	revision   string
	cancel     context.CancelFunc
	// isWanted says that the catalog has the revision.
	isWanted, isRestart bool
	// attempt and askedAt are from the last task that asked for it.
	attempt string
	askedAt time.Time
	expiry  *time.Timer

	result spec.TaskResult
	// ended is closed when result is no longer pending.
	ended  chan struct{}
	output []string
	// failure is why it failed or, while it is pending, why the try before did.
	failure  string
	failures int
	retryAt  time.Time

	// held is the instance, until taken is closed or nobody has come for it.
	held  pool.Instance
	taken chan struct{}
}

func passedCheck(definition spec.Function) *check {
	c := &check{definition: definition, revision: definition.Revision(), cancel: func() {}, ended: make(chan struct{})}
	c.result.State = spec.TaskDone
	close(c.ended)
	return c
}

// take returns the instance that the check holds, or nil.
func (c *check) take() pool.Instance {
	held := c.held
	if held != nil {
		c.held = nil
		close(c.taken)
	}
	return held
}

func (c *check) retryIsDue() bool { return !c.retryAt.IsZero() && !time.Now().Before(c.retryAt) }

// begin starts a check in place of an earlier one, which may be nil. So may onPass, which runs with no lock held.
func (k *Keeper) begin(f *function, definition spec.Function, earlier *check, onPass func()) *check {
	ctx, cancel := context.WithCancel(k.ctx)
	c := &check{
		definition: definition, revision: definition.Revision(), cancel: cancel, isRestart: onPass != nil,
		ended: make(chan struct{}), taken: make(chan struct{}),
	}
	c.result.State = spec.TaskPending
	if earlier != nil {
		earlier.cancel()
		f.checks = slices.DeleteFunc(f.checks, func(other *check) bool { return other == earlier })
		c.failure = earlier.failure
		c.failures = earlier.failures
	}
	f.checks = append(f.checks, c)
	old := f.serving
	if ctx.Err() == nil {
		k.tasks.Go(func() { k.run(ctx, f.name, c, old, onPass) })
	}
	return c
}

// run returns when the check is no longer needed, since it keeps the revision's code until then.
func (k *Keeper) run(ctx context.Context, name string, c *check, old *spec.Function, onPass func()) {
	instance, release, err := k.try(ctx, name, c.definition)
	defer release()
	if err != nil {
		k.fail(ctx, name, c, old, err)
	} else {
		k.pass(ctx, c, instance, onPass)
	}
	<-ctx.Done()
}

// try starts one instance. Release must be called even after an error.
func (k *Keeper) try(
	ctx context.Context, name string, definition spec.Function,
) (_ pool.Instance, release func(), _ error) {
	release, err := k.options.Runtime.Fetch(ctx, name, definition)
	if err != nil {
		return nil, func() {}, err
	}
	select {
	case k.starting <- struct{}{}:
		defer func() { <-k.starting }()
	case <-ctx.Done():
		return nil, release, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, definition.StartTimeout)
	defer cancel()
	instance, err := k.options.Runtime.Start(ctx, name, definition)
	return instance, release, err
}

// heldFor covers the time from a check in one zone to the release's arrival.
const heldFor = 10 * time.Second

// pass keeps the instance for the revision's first call, if few others are kept.
func (k *Keeper) pass(ctx context.Context, c *check, instance pool.Instance, onPass func()) {
	select {
	case k.holding <- struct{}{}:
		defer func() { <-k.holding }()
		defer k.awaitTaker(ctx, c)
		k.mu.Lock()
		c.held = instance
		k.mu.Unlock()
	default:
		instance.Stop()
	}
	if onPass != nil {
		onPass()
	}
	k.end(c, spec.TaskResult{State: spec.TaskDone})
}

func (k *Keeper) awaitTaker(ctx context.Context, c *check) {
	select {
	case <-c.taken:
	case <-time.After(heldFor):
	case <-ctx.Done():
	}
	k.mu.Lock()
	held := c.held
	c.held = nil
	k.mu.Unlock()
	if held != nil {
		held.Stop()
	}
}

func (k *Keeper) fail(ctx context.Context, name string, c *check, old *spec.Function, err error) {
	result := spec.TaskResult{State: spec.TaskFailed, Detail: err.Error()}
	// A container's last lines arrive a moment after its end.
	if !backoff.Sleep(ctx, 50*time.Millisecond) {
		return
	}
	k.options.Log.Error("a new revision did not start", "function", name, "revision", c.revision, "error", err)
	if old != nil && !c.isRestart && !k.works(ctx, name, *old) {
		result.State = spec.TaskUnable
	}
	k.end(c, result)
}

func (k *Keeper) works(ctx context.Context, name string, definition spec.Function) bool {
	if k.options.Runs(name) {
		return true
	}
	instance, release, err := k.try(ctx, name, definition)
	defer release()
	if err == nil {
		instance.Stop()
	}
	return err == nil
}

func (k *Keeper) end(c *check, result spec.TaskResult) {
	const firstRetry, mostDoublings = 10 * time.Second, 6
	defer k.options.Changed()
	k.mu.Lock()
	defer k.mu.Unlock()
	c.failure = result.Detail
	if result.State != spec.TaskDone {
		result.Output = slices.Clone(c.output)
	}
	if result.State == spec.TaskFailed {
		pause := firstRetry << min(c.failures, mostDoublings)
		c.failures++
		c.retryAt = time.Now().Add(pause)
		time.AfterFunc(pause, k.options.Changed)
	}
	c.result = result
	close(c.ended)
}

func (k *Keeper) progress(f *function, c *check) string {
	return cmp.Or(k.options.Runtime.Progress(f.name, c.definition), "starting revision "+c.revision)
}

// Printed takes each line of every instance, and keeps the last ones of those that are being checked.
func (k *Keeper) Printed(id spec.FunctionID, line string) {
	const keptLines, keptBytes = 20, 500
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, c := range cmp.Or(k.functions[id.Name], &function{}).checks {
		if c.revision == id.Revision && c.result.State == spec.TaskPending {
			c.output = append(c.output[max(0, len(c.output)-keptLines+1):], line[:min(len(line), keptBytes)])
		}
	}
}
