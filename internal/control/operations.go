package control

import (
	"context"
	"fmt"
	"slices"

	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/store"
)

// History lists the releases that are kept, newest first.
func (p *Plane) History(ctx context.Context) ([]store.Entry, error) {
	return p.options.Store.History(ctx)
}

// Release returns one of them.
func (p *Plane) Release(ctx context.Context, version int64) (store.Release, error) {
	return p.options.Store.Get(ctx, version)
}

// Drain marks or unmarks a worker, a controller or a zone, and returns the request with its Kind filled in.
func (p *Plane) Drain(ctx context.Context, request admin.Drain) (admin.Drain, error) {
	kind, err := p.kindOf(request)
	if err != nil {
		return request, admin.Invalid(err)
	}
	request.Kind = kind
	return request, p.options.Store.Mark(ctx, func(marks *store.Marks) {
		list := drainLists(marks)[kind]
		*list = slices.DeleteFunc(*list, func(name string) bool { return name == request.Name })
		if request.Drained {
			*list = append(*list, request.Name)
			slices.Sort(*list)
		}
	})
}

func drainLists(marks *store.Marks) map[admin.Kind]*[]string {
	return map[admin.Kind]*[]string{
		admin.KindWorker:     &marks.DrainedWorkers,
		admin.KindController: &marks.DrainedControllers,
		admin.KindZone:       &marks.DrainedZones,
	}
}

// kindOf insists on a name that exists, since a typo would leave an operator believing that a machine is safe to stop.
func (p *Plane) kindOf(request admin.Drain) (admin.Kind, error) {
	status := p.Status()
	names := map[admin.Kind][]string{}
	for kind, list := range drainLists(&status.Marks) {
		names[kind] = slices.Clone(*list)
	}
	for kind, members := range map[admin.Kind][]admin.Member{
		admin.KindWorker: status.Workers, admin.KindController: status.Controllers,
	} {
		for _, m := range members {
			names[kind] = append(names[kind], m.Label)
			if m.Zone != "" {
				names[admin.KindZone] = append(names[admin.KindZone], m.Zone)
			}
		}
	}
	var kinds []admin.Kind
	var known []string
	for _, kind := range []admin.Kind{admin.KindWorker, admin.KindController, admin.KindZone} {
		if request.Kind == "" || request.Kind == kind {
			known = append(known, names[kind]...)
			if slices.Contains(names[kind], request.Name) {
				kinds = append(kinds, kind)
			}
		}
	}
	switch len(kinds) {
	case 0:
		what := string(request.Kind)
		if what == "" {
			what = "worker, controller or zone"
		}
		return "", withSuggestion(fmt.Errorf("no %s is named %q", what, request.Name), source.Suggest(request.Name, known))
	case 1:
		return kinds[0], nil
	}
	return "", fmt.Errorf("%q is both a %s and a %s: say which, with --%[2]s or --%[3]s", request.Name, kinds[0], kinds[1])
}

func withSuggestion(err error, suggestion string) error {
	if suggestion == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, suggestion)
}

// Forget drops a controller that has gone for good, so that it no longer counts as one that is down.
func (p *Plane) Forget(ctx context.Context, label string) error {
	status := p.Status()
	i := slices.IndexFunc(status.Controllers, func(c admin.Member) bool { return c.Label == label })
	switch {
	case i < 0:
		return admin.Invalid(fmt.Errorf("no controller is named %q", label))
	case status.Controllers[i].Healthy:
		return admin.Invalid(fmt.Errorf("the controller %q is running: stop it first", label))
	}
	p.change(func() {
		for key, s := range p.roster.members {
			if key.label == label && !s.linked {
				delete(p.roster.members, key)
			}
		}
	})
	return p.options.Store.Mark(ctx, func(marks *store.Marks) {
		delete(marks.ControllerZones, label)
		marks.DrainedControllers = slices.DeleteFunc(marks.DrainedControllers,
			func(name string) bool { return name == label })
	})
}
