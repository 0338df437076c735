package invoker

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/code"
	"tappet/invoker/internal/pool"
	"tappet/invoker/internal/revision"
)

// DeployOptions are for a worker that follows a control plane.
type DeployOptions struct {
	// Fetch downloads functions' code.
	Fetch func(ctx context.Context, request CodeRequest, to io.Writer) error
	// Changed is called when a check has ended, or the worker has stopped a rollout. Load then shows it.
	Changed func()
	// Output replaces Options.Output.
	Output func(project, function, revision, line string)
	// Count is told of each call, with 1, just before its function gets it. If it then proves not to have run, -1 follows.
	Count func(project, function, revision, tag string, calls int64)
}

var (
	revisionHeader     = http.CanonicalHeaderKey(wire.RevisionHeader)
	wantRevisionHeader = http.CanonicalHeaderKey(wire.WantRevisionHeader)
)

// indexRevisions fills in what calls need to know of revisions. Previous may be nil.
func (v *view) indexRevisions(previous *view) {
	v.splits = map[string]*revision.Split{}
	v.platformRevisions = map[string]string{}
	for name, f := range v.catalog.Functions {
		if _, has := v.asOwn(f); !has {
			continue
		}
		if v.front != nil {
			v.platformRevisions[name] = f.PlatformRevision()
		}
		if f.Rolling == nil {
			continue
		}
		var earlier *revision.Split
		if previous != nil {
			earlier = previous.splits[name]
		}
		if split := revision.NewSplit(f, v.profile, earlier); split != nil {
			v.splits[name] = split
		}
	}
}

// wanted says which revisions should run, once they have passed their checks.
func (v *view) wanted() map[string]revision.Wanted {
	wanted := map[string]revision.Wanted{}
	for name, f := range v.own() {
		switch split := v.splits[name]; {
		case split == nil || v.front != nil:
			wanted[name] = revision.Wanted{Main: f}
		case split.TakesAll():
			wanted[name] = revision.Wanted{Main: f, Other: split.Old}
		default:
			wanted[name] = revision.Wanted{Main: *split.Old, Other: split.New}
		}
	}
	return wanted
}

// selectRevisions gives the runtimes and the pool the revisions that may run. It needs updating to be held.
func (inv *Invoker) selectRevisions() {
	v := inv.view.Load()
	selection := inv.keeper.Select(v.wanted())
	inv.canaries = map[string]spec.Function{}
	for name, f := range selection.Others {
		if split := v.splits[name]; split.Reached && !split.TakesAll() && !split.Cramped {
			// One instance stands ready for its share.
			f.Min = 0
			if split.Percent > 0 {
				f.Min = 1
			}
			inv.canaries[pool.CanaryKey(name)] = f
		}
	}
	if !inv.lazyPull {
		for _, f := range selection.Main {
			inv.code.Prefetch(code.Needs(f))
		}
	}
	inv.containers.Update(selection.Main)
	inv.updatePool()
	for name, split := range v.splits {
		_, hasCanary := inv.canaries[pool.CanaryKey(name)]
		split.HasCanary.Store(hasCanary)
	}
}

// updatePool needs updating to be held.
func (inv *Invoker) updatePool() {
	profile := inv.view.Load().profile
	functions := inv.containers.Servable()
	if len(inv.canaries) > 0 {
		functions = maps.Clone(functions)
		maps.Copy(functions, inv.canaries)
	}
	inv.pool.Update(pool.Room{Memory: profile.Memory, CPU: profile.CPU}, functions)
}

func (inv *Invoker) reselectSoon() {
	select {
	case inv.reselect <- struct{}{}:
	default:
	}
}

// followChecks returns when ctx ends.
func (inv *Invoker) followChecks(ctx context.Context, changed func()) {
	for {
		select {
		case <-inv.reselect:
		case <-ctx.Done():
			return
		}
		inv.updating.Lock()
		inv.selectRevisions()
		inv.updating.Unlock()
		if changed != nil {
			changed()
		}
	}
}

// wantedCode lists the manifests of every revision that the pool may start.
func (inv *Invoker) wantedCode() (manifests []string) {
	for _, f := range inv.pool.Definitions() {
		manifests = append(manifests, code.Needs(*f)...)
	}
	return manifests
}

// describeRevisions adds checks, downloads and rollouts to the load.
func (inv *Invoker) describeRevisions(v *view, load *Load) {
	for name, f := range v.catalog.Functions {
		if len(f.Source)+len(f.Ship) == 0 || v.front != nil {
			continue
		}
		if _, err := f.SourceOn(code.Machine); err != nil {
			load.Problems[name] = err.Error()
		}
		for _, manifest := range code.Needs(f) {
			if progress, err := inv.code.Status(manifest); err != nil {
				load.Problems[name] = err.Error()
			} else if progress != "" {
				load.Progress[name] = progress
			}
		}
	}
	inv.keeper.Describe(load, v.splits)
	if len(v.splits) > 0 {
		load.Rollouts = map[string]spec.RolloutLoad{}
	}
	for name, split := range v.splits {
		load.Rollouts[name] = split.Load()
	}
}

// chooseRevision settles which revision the call runs, and returns its definition.
// If the caller wants one that the worker does not serve, it has answered, and returns nil.
func (c *call) chooseRevision(definition *spec.Function) *spec.Function {
	c.key = c.function
	c.revision = c.view.platformRevisions[c.function]
	asked := c.header(wantRevisionHeader)
	if split := c.view.splits[c.function]; split != nil && !c.isTicket {
		definition = c.chooseInSplit(split, asked, definition)
		if asked == wire.NewRevision {
			asked = split.NewRevision
		}
	}
	if asked == "" || asked == wire.NewRevision {
		return definition
	}
	serves := c.revision
	if c.view.front == nil {
		serves = c.inv.pool.Revision(c.key)
	}
	if asked != serves {
		c.refuse(wire.NoRevision, fmt.Sprintf("it serves revision %s, and not %.64s", serves, asked))
		return nil
	}
	return definition
}

func (c *call) chooseInSplit(split *revision.Split, asked string, main *spec.Function) *spec.Function {
	var isNew bool
	if asked == "" {
		c.split = split
		isNew, c.keepsRevision = split.Draw(c.r)
	} else {
		// Whoever tries a revision out may provoke errors, so such calls are not counted.
		isNew = split.Reached && (asked == wire.NewRevision || asked == split.NewRevision)
		c.keepsRevision = true
	}
	switch {
	case c.view.front != nil && isNew && c.platformHas(split):
		return main
	case c.view.front != nil:
		c.revision = split.OldRevision
		return split.Old
	case isNew && split.HasCanary.Load():
		if canary := c.inv.pool.Lookup(pool.CanaryKey(c.function)); canary != nil {
			c.key = pool.CanaryKey(c.function)
			return canary
		}
	}
	return main
}

// platformHas counts a name that the platform lacks against the new revision. The call can still run under the old.
func (c *call) platformHas(split *revision.Split) bool {
	front := c.view.front
	has := front.Trouble() != "" || front.Has(c.r.Context(), split.New.NameOn(c.function, c.view.profile))
	if !has {
		c.countForRollout(split.NewRevision, true, 0)
	}
	return has
}

// otherKey returns the revision to try when the chosen one has refused the call, or "". No call waits for a share.
func (c *call) otherKey(reason wire.Reason) string {
	switch {
	case c.split == nil || c.keepsRevision:
		return ""
	case c.key == c.function && reason.LacksRoom() && c.split.TakesAny():
		return pool.CanaryKey(c.function)
	case c.key == c.function:
		return ""
	case reason.WorthWaiting() || reason == wire.StartFailed || reason == wire.Ejected || reason == wire.NoFunction:
		return c.function
	}
	return ""
}

// onEither tries the chosen revision, and then perhaps the other.
func (c *call) onEither(try func(key string) wire.Reason) wire.Reason {
	reason := try(c.key)
	other := c.otherKey(reason)
	if other == "" {
		return reason
	}
	// If both refuse, it is the main revision that the call can wait for.
	if otherReason := try(other); otherReason == "" || other == c.function {
		return otherReason
	}
	return reason
}

func (c *call) countForRollout(revision string, failed bool, took time.Duration) {
	if c.split != nil && c.split.Count(revision, failed, took) {
		c.inv.reselectSoon()
	}
}
