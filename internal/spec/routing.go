package spec

import (
	"cmp"
	"fmt"
	"slices"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
)

// Routing says which workers a call is offered to, and in what order.
type Routing struct {
	// Cost is miniSL or a plain expression. Arguments says where in a call its parameters are.
	Cost      string              `json:"cost,omitempty"`
	Arguments map[string]Argument `json:"arguments,omitempty"`
	// Placement is hash unless it is stated, or the function is a chain's step.
	Placement schedule.Placement `json:"placement,omitempty"`
	// Tag pins the function: a call cannot choose another.
	Tag string `json:"tag,omitempty"`
	// Sticky replaces the function's name as what the platform strategy hashes.
	Sticky Sticky `json:"sticky,omitzero" feature:"sticky"`
	// Rollout and Rolling say which revision a call runs.
	Rollout *Rollout `json:"rollout,omitempty" feature:"rollout"`
	Rolling *Rolling `json:"rolling,omitempty" feature:"rollout"`
	// Async is nil for the defaults. With it, a platform's own queue gets none of the function's calls.
	Async *Async `json:"async,omitempty" feature:"async"`
}

var routingKeys = source.Keys[Function]{
	functionKey[string]{
		Name:  "tag",
		Field: func(f *Function) *string { return &f.Tag },
		Takes: nameType("tag", source.CheckName),
		Doc:   "Pins the function to a tag of the script. A caller cannot choose another.",
	},
	functionKey[string]{
		Name:  "cost",
		Field: func(f *Function) *string { return &f.Cost },
		Takes: source.Type[string]{Doc: "text", Schema: source.TextSchema},
		Rules: rules{notForChain},
		Doc:   "[What it spends on services](placement.md): an expression, or the name of a miniSL file.",
	},
	functionKey[map[string]Argument]{
		Name:  "arguments",
		Field: func(f *Function) *map[string]Argument { return &f.Arguments },
		Takes: argumentsType,
		Rules: rules{{
			Refuses: func(f *Function) bool { return f.Cost == "" },
			Why:     `needs a "cost"`,
			Doc:     "Needs a `cost`.",
		}},
		Doc: "Where in a call each parameter of its cost is.",
	},
	functionKey[schedule.Placement]{
		Name:  "placement",
		Field: func(f *Function) *schedule.Placement { return &f.Placement },
		Takes: source.OneOf(schedule.Placements()...).CheckedBy(checkPlacement),
		Unset: "`hash`, unless it is a chain's step",
		Rules: rules{notForChain},
		Doc:   "With `warm`, it [prefers a worker where it is warm](chains.md#scheduling).",
	},
	functionKey[Sticky]{
		Name:  "sticky",
		Field: func(f *Function) *Sticky { return &f.Sticky },
		Takes: stickyType,
		Rules: rules{notForChain, {
			Refuses: func(f *Function) bool { return f.Placement == schedule.Warm },
			Why:     `cannot go with "placement: warm", which sends a call to any worker where the function is warm`,
			Doc:     "Not with `placement: warm`.",
		}},
		Doc: "The `header`, `query` parameter or `cookie` whose value [keeps calls on one worker](placement.md#sticky-calls).",
	},
	rolloutKey,
	functionKey[*Async]{
		Name:  "async",
		Field: func(f *Function) **Async { return &f.Async },
		Takes: source.Type[*Async]{
			Doc:    "a mapping",
			Schema: source.Object(AsyncKeys.Info()).OrBlank(),
			Check:  func(_ string, a *Async) error { return AsyncKeys.Check(a) },
		},
		Unset: "each key's",
		Doc:   "How its [asynchronous calls](async.md) are treated, with [these keys](configuration.md#async).",
	},
}

func checkPlacement(key string, placement schedule.Placement) error {
	if !slices.Contains(schedule.Placements(), placement) {
		return fmt.Errorf("%s takes one of %q", key, schedule.Placements())
	}
	return nil
}

var argumentsType = source.Type[map[string]Argument]{
	Doc: "a mapping",
	Schema: source.AnyOf(
		tagSourceType.Schema,
		source.Schema{"type": "object", "minProperties": 1, "maxProperties": 1, "propertyNames": tagSourceType.Schema},
	).ByName().OrBlank(),
	Check: eachEntry(func(name string, a Argument) error { return cmp.Or(CheckIdentifier(name), a.Check()) }),
}
