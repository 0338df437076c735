package control

import (
	"context"
	"fmt"
	"slices"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/store"
)

// Drain marks or unmarks a worker, a controller or a zone, and returns the request with its Kind filled in.
func (p *Plane) Drain(ctx context.Context, request admin.Drain) (admin.Drain, error) {
	kind, err := p.kindOf(request)
	if err != nil {
		return request, api.Invalid(err)
	}
	request.Kind = kind
	err = p.options.Store.Mark(ctx, func(marks *store.Marks) {
		list := drainLists(marks)[kind]
		*list = slices.DeleteFunc(*list, func(name string) bool { return name == request.Name })
		if request.Drained {
			*list = append(*list, request.Name)
			slices.Sort(*list)
		}
	})
	if err == nil {
		p.LogAction(ctx, "changed a drain", "kind", kind, "name", request.Name, "drained", request.Drained)
	}
	return request, api.StoreFailed(err)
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
		return "", source.WithSuggestion(fmt.Errorf("no %s is named %q", what, request.Name), request.Name, known)
	case 1:
		return kinds[0], nil
	}
	return "", fmt.Errorf("%q is both a %s and a %s: say which, with --%[2]s or --%[3]s", request.Name, kinds[0], kinds[1])
}
