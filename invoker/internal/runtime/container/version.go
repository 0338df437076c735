package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tappet/internal/spec"
)

// version is one definition of a function, with the image that its name meant when it was pulled.
// The runtime's mutex guards it.
type version struct {
	name       string
	id         spec.FunctionID
	definition spec.Function
	// users counts the containers and tasks that need the image.
	users    int
	lastUsed time.Time

	image Image
	// pulling is closed, and then nil, when the pull ends.
	pulling    chan struct{}
	cancelPull context.CancelFunc
	progress   string
	pullErr    error

	spare *instance
	// unpreparable keeps a container that cannot be created from being tried for ever, with no call to want it.
	unpreparable bool
}

func (r *Runtime) find(name string, definition spec.Function) *version {
	for _, v := range r.versions[name] {
		if v.definition.SameInstances(definition) {
			return v
		}
	}
	return nil
}

func (r *Runtime) version(name string, definition spec.Function) *version {
	v := r.find(name, definition)
	if v == nil {
		v = &version{name: name, id: definition.ID(name), definition: definition}
		r.versions[name] = append(r.versions[name], v)
	}
	return v
}

func (v *version) isIn(functions map[string]spec.Function) bool {
	definition, ok := functions[v.name]
	return ok && v.definition.SameInstances(definition)
}

func (r *Runtime) dropIfUnused(v *version) {
	if v.isIn(r.newest) || v.isIn(r.served) {
		return
	}
	r.discardSpare(v)
	if v.users > 0 {
		return
	}
	r.versions[v.name] = slices.DeleteFunc(r.versions[v.name], func(other *version) bool { return other == v })
	if len(r.versions[v.name]) == 0 {
		delete(r.versions, v.name)
	}
	if v.pulling != nil {
		v.cancelPull()
	}
	if v.image != nil {
		v.image.Release()
		v.image = nil
	}
}

func (r *Runtime) leave(v *version) {
	r.mu.Lock()
	defer r.mu.Unlock()
	v.users--
	r.dropIfUnused(v)
}

// pull starts a pull unless one is under way. It outlasts any start that waits for it.
func (r *Runtime) pull(v *version) <-chan struct{} {
	if v.pulling != nil {
		return v.pulling
	}
	ctx, cancel := context.WithCancel(r.ctx)
	v.pulling = make(chan struct{})
	v.cancelPull = cancel
	v.progress = ""
	definition := v.definition
	r.tasks.Go(func() {
		defer cancel()
		image, err := r.fetch(ctx, v, definition)
		r.mu.Lock()
		if err == nil && ctx.Err() != nil {
			image.Release()
			image, err = nil, ctx.Err()
		} else if err != nil && ctx.Err() == nil && (v.pullErr == nil || v.pullErr.Error() != err.Error()) {
			r.options.Log.Error("an image was not pulled", "function", v.name, "error", err)
		}
		close(v.pulling)
		v.image = image
		v.pullErr = err
		v.pulling = nil
		r.mu.Unlock()
		r.options.Pulled()
	})
	return v.pulling
}

func (r *Runtime) fetch(ctx context.Context, v *version, definition spec.Function) (Image, error) {
	engine, err := r.findEngine(ctx)
	if err != nil {
		return nil, err
	}
	reference, release, err := r.locate(ctx, definition)
	if err != nil {
		return nil, err
	}
	defer release()
	image, err := engine.Pull(ctx, reference, func(progress string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		v.progress = progress
	})
	if err != nil {
		return nil, fmt.Errorf("cannot use the image %s: %w", definition.Image, err)
	}
	source, err := r.options.Code.OpenSource(ctx, definition, true)
	if err != nil {
		image.Release()
		return nil, err
	}
	return withSource{image, source}, nil
}

func (v *version) describePull() string {
	if v.progress == "" {
		return "pulling " + v.definition.Image
	}
	return "pulling " + v.definition.Image + ": " + v.progress
}

func (r *Runtime) awaitImage(ctx context.Context, v *version) (Image, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if v.image != nil {
		return v.image, nil
	}
	pulled := r.pull(v)
	r.mu.Unlock()
	select {
	case <-pulled:
	case <-ctx.Done():
	}
	r.mu.Lock()
	switch {
	case v.image != nil:
		return v.image, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, errors.New("its start_timeout passed while still " + v.describePull())
	}
	return nil, cmp.Or(ctx.Err(), v.pullErr, ErrImageGone)
}
