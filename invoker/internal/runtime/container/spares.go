package container

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"
)

// prepareDelay is how long preparing waits, so that it takes no CPU from the call that caused the last cold start.
const prepareDelay = 50 * time.Millisecond

// prepareSoon has one task at a time create containers ahead, while no cold start is under way.
func (r *Runtime) prepareSoon() {
	if r.preparing || r.ctx.Err() != nil || r.nextToPrepare() == nil {
		return
	}
	r.preparing = true
	r.tasks.Go(func() {
		select {
		case <-time.After(prepareDelay):
		case <-r.ctx.Done():
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if v := r.nextToPrepare(); v != nil && r.ctx.Err() == nil {
			r.prepare(v)
		}
		r.preparing = false
		r.prepareSoon()
	})
}

// nextToPrepare favours the functions that started a container last, and takes their spares from the rest.
func (r *Runtime) nextToPrepare() (next *version) {
	if r.starting > 0 {
		return nil
	}
	var candidates []*version
	for name := range r.versions {
		if v := r.find(name, r.served[name]); v != nil && v.image != nil && !v.unpreparable {
			candidates = append(candidates, v)
		}
	}
	slices.SortFunc(candidates, func(a, b *version) int {
		return cmp.Or(b.lastUsed.Compare(a.lastUsed), cmp.Compare(a.name, b.name))
	})
	for rank, v := range candidates {
		if rank >= r.options.Prepared {
			r.discardSpare(v)
		} else if v.spare == nil && next == nil {
			next = v
		}
	}
	return next
}

// prepare releases the mutex while it works.
func (r *Runtime) prepare(v *version) {
	v.users++
	image := v.image
	definition := v.definition
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.ctx, time.Minute)
	defer cancel()
	var spare *instance
	config, err := r.config(v.name, image, definition)
	if err == nil {
		spare = r.newInstance(v, image, config)
		if err = spare.Create(ctx); err != nil {
			spare.free(0)
		}
	}
	r.mu.Lock()
	if err != nil {
		r.options.Log.Debug("a container was not prepared", "function", v.name, "error", err)
		v.unpreparable = true
		v.users--
	} else {
		v.spare = spare
	}
	r.dropIfUnused(v)
}

// takeSpare returns the version's spare, if it is alive and what would be created now: a secret may have changed.
func (r *Runtime) takeSpare(v *version, config Config) *instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	spare := v.spare
	if spare == nil || spare.ended() || !reflect.DeepEqual(spare.config, config) {
		r.discardSpare(v)
		return nil
	}
	// The start that takes it already counts as a user.
	v.spare = nil
	v.users--
	return spare
}

func (r *Runtime) discardSpare(v *version) {
	if spare := v.spare; spare != nil {
		v.spare = nil
		r.tasks.Go(spare.discard)
	}
}
