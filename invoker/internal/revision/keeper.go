// Package revision decides which revision of each function takes a worker's calls.
//
// A new revision must pass a check first: one instance of it starts, while the old revision serves.
// During a rollout, a Split then chooses between the two for each call.
package revision

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"tappet/internal/spec"
	"tappet/invoker/internal/pool"
)

// Runtime runs any kind of function.
type Runtime interface {
	pool.Runtime
	// Fetch gets the code and the image, however long that takes, and keeps them until release.
	Fetch(ctx context.Context, name string, function spec.Function) (release func(), err error)
	// Progress says how far that has come.
	Progress(name string, function spec.Function) string
}

// Options connect a Keeper to its owner.
type Options struct {
	Runtime Runtime
	// Enabled is false if every revision takes calls at once.
	Enabled bool
	// Lazy skips the check of an image whose old revision has never started here, since that would pull it.
	Lazy bool
	// StateDir may be empty.
	StateDir string
	// Runs reports whether a function has an instance in the pool. It is called with no lock held.
	Runs func(name string) bool
	// Changed says that Select may give another answer. It must not block.
	Changed func()
	Log     *slog.Logger
}

// Keeper is a pool.Runtime, which hands over the instances that checks have started. It is safe for concurrent use.
type Keeper struct {
	options Options
	ctx     context.Context
	cancel  context.CancelFunc
	tasks   sync.WaitGroup
	// starting has a value for each check that is starting an instance, and holding for each that holds one.
	starting, holding chan struct{}

	mu        sync.Mutex
	functions map[string]*function
	memory    memory
}

// function has all that is known under one name. The keeper's mutex guards it.
type function struct {
	name string
	// serving is the main revision. It is nil for a function that has only been checked.
	serving    *spec.Function
	hasStarted bool
	checks     []*check
	// awaited is the check that keeps a wanted revision from taking calls, or nil.
	awaited *check
	// asked and restart are those of the last task of their kind.
	asked, restart *check
}

// New returns a keeper that must be closed.
func New(options Options) *Keeper {
	const startsAtOnce, mostHeld = 2, 4
	k := &Keeper{
		options: options, functions: map[string]*function{},
		starting: make(chan struct{}, startsAtOnce), holding: make(chan struct{}, mostHeld),
	}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	if options.Enabled {
		k.memory = openMemory(options.StateDir, options.Log)
	}
	return k
}

func (k *Keeper) function(name string) *function {
	if k.functions[name] == nil {
		k.functions[name] = &function{name: name}
	}
	return k.functions[name]
}

// Wanted is what a function should run. Other is the second revision of a rollout, or nil.
type Wanted struct {
	Main  spec.Function
	Other *spec.Function
}

// Selection is what may run now. Others has the second revisions that have passed their checks.
type Selection struct{ Main, Others map[string]spec.Function }

// Select begins the checks that the functions need, and keeps the old revision of those that have not passed.
func (k *Keeper) Select(wanted map[string]Wanted) Selection {
	selection := Selection{make(map[string]spec.Function, len(wanted)), map[string]spec.Function{}}
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, want := range wanted {
		f := k.function(name)
		if f.serving == nil {
			f.serving = k.memory.recall(name)
		}
		f.awaited = nil
		main := k.selectMain(f, want)
		f.serving = &main
		selection.Main[name] = main
		if other := want.Other; other != nil && !other.SameInstances(main) && k.mayRun(f, *other) {
			selection.Others[name] = *other
		}
		k.prune(f, &want.Main, want.Other)
	}
	for name, f := range k.functions {
		if _, isWanted := wanted[name]; !isWanted {
			f.serving = nil
			f.awaited = nil
			if k.prune(f); len(f.checks) == 0 {
				delete(k.functions, name)
			}
		}
	}
	k.memory.keep(selection.Main)
	return selection
}

func (k *Keeper) selectMain(f *function, want Wanted) spec.Function {
	old := f.serving
	if old == nil || old.SameInstances(want.Main) {
		return want.Main
	}
	unused := k.options.Lazy && want.Main.Image != "" && !f.hasStarted
	if !unused && !k.mayRun(f, want.Main) {
		// If the old revision cannot start either, keeping it would only hide the new one's error.
		if f.awaited.result.State != spec.TaskUnable {
			return want.Main.Running(*old)
		}
		f.awaited = nil
	}
	if want.Other != nil && want.Other.SameInstances(*old) && f.find(*old) == nil {
		// An abort goes back to it at once.
		f.checks = append(f.checks, passedCheck(*old))
	}
	return want.Main
}

// mayRun reports whether a revision has passed its check, or needs none. If not, one is awaited.
func (k *Keeper) mayRun(f *function, definition spec.Function) bool {
	if !k.options.Enabled || !definition.IsChecked() {
		return true
	}
	c := f.find(definition)
	if c == nil || c.retryIsDue() {
		c = k.begin(f, definition, c, nil)
	}
	if c.result.State != spec.TaskDone {
		f.awaited = c
	}
	return c.result.State == spec.TaskDone
}

func (f *function) find(definition spec.Function) *check {
	for _, c := range f.checks {
		if !c.isRestart && c.definition.SameInstances(definition) {
			return c
		}
	}
	return nil
}

// askedFor is how long the last task's check is kept. Its code is then still here when the author has mended it.
const askedFor = 10 * time.Minute

// stillAsked outlasts the pause between an apply's questions. Two applies at once must not end each other's checks.
const stillAsked = 10 * time.Second

// prune ends the checks that are neither of these definitions, nor lately asked for.
func (k *Keeper) prune(f *function, wanted ...*spec.Function) {
	f.checks = slices.DeleteFunc(f.checks, func(c *check) bool {
		c.isWanted = !c.isRestart && slices.ContainsFunc(wanted, func(definition *spec.Function) bool {
			return definition != nil && c.definition.SameInstances(*definition)
		})
		if c.isWanted {
			// It has been applied, so from now on the catalog alone decides.
			c.askedAt = time.Time{}
			return false
		}
		isLatest := c == f.asked || c == f.restart
		if since := time.Since(c.askedAt); since < stillAsked || isLatest && since < askedFor {
			return false
		}
		c.cancel()
		return true
	})
}

// Start implements pool.Runtime.
func (k *Keeper) Start(ctx context.Context, name string, definition spec.Function) (pool.Instance, error) {
	if held := k.takeHeld(name, definition); held != nil {
		return held, nil
	}
	return k.options.Runtime.Start(ctx, name, definition)
}

func (k *Keeper) takeHeld(name string, definition spec.Function) pool.Instance {
	k.mu.Lock()
	defer k.mu.Unlock()
	f := k.functions[name]
	if f == nil {
		return nil
	}
	f.hasStarted = true
	for _, c := range f.checks {
		if c.held != nil && c.definition.SameInstances(definition) && !hasEnded(c.held) {
			return c.take()
		}
	}
	return nil
}

func hasEnded(i pool.Instance) bool {
	select {
	case <-i.Done():
		return true
	default:
		return false
	}
}

// Describe adds the revisions that do not take calls yet to a worker's load, whose Progress must not be nil.
// One that cannot start stops its rollout.
func (k *Keeper) Describe(load *spec.Load, splits map[string]*Split) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, f := range k.functions {
		switch c := f.awaited; {
		case c == nil || c.result.State == spec.TaskUnable:
		case c.failure == "":
			load.Checking = append(load.Checking, name)
			load.Progress[name] = k.progress(f, c)
		default:
			if load.Kept == nil {
				load.Kept = map[string]string{}
			}
			load.Kept[name] = fmt.Sprintf("revision %s cannot start: %s", c.revision, c.failure)
			if split := splits[name]; split != nil && split.NewRevision == c.revision {
				split.stop("it cannot start: " + c.failure)
			}
		}
	}
	slices.Sort(load.Checking)
}

// Close stops the instances that checks hold.
func (k *Keeper) Close() {
	k.mu.Lock()
	k.cancel()
	k.mu.Unlock()
	k.tasks.Wait()
}
