package resources

import (
	"maps"
	"slices"
	"time"

	"tappet/internal/spec"
	"tappet/xds/internal/model"
)

// traits are all that the gateway needs to know of a function.
type traits struct {
	pin                         string
	idempotent, wildcard, chain bool
	maxUpload                   int64
	streams, shortcut           bool
	preference                  model.Preference
	backstop                    time.Duration
	// closedAs names a function that the gateway refuses with the same tags. It is empty if only the tag decides.
	closedAs string
}

// class is the functions that share a virtual host.
type class struct {
	traits
	domains []string
}

func (r tagRoutes) classesOf(functions map[string]spec.Function) (classes []*class) {
	settings := r.settings
	preferences := model.Preferences(functions, settings)
	closedAs := groupByClosure(r.closures)
	known := map[traits]*class{}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		f := functions[name]
		t := traits{
			pin: f.Tag, idempotent: f.Idempotent, wildcard: name == spec.AnyFunction, chain: len(f.Chain) > 0,
			preference: preferences[name], backstop: backstop(f, settings), closedAs: closedAs(name),
			streams: f.Streams(), maxUpload: f.MaxUpload,
			shortcut: len(r.gateway.Shortcuts) > 0 && model.TakesShortcuts(f, preferences[name]),
		}
		if known[t] == nil {
			known[t] = &class{traits: t}
			classes = append(classes, known[t])
		}
		known[t].domains = append(known[t].domains, domainOf(name))
	}
	return classes
}
