package project

import (
	"maps"
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// checkChains reports each step that is not a function, or that would have a chain call itself.
func (d *decoder) checkChains(functions map[string]spec.Function) {
	steps := map[string][]*source.Node{}
	for _, step := range d.steps {
		steps[step.function] = append(steps[step.function], step.name)
	}
	names := slices.Sorted(maps.Keys(functions))
	entered, left := map[string]bool{}, map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if entered[name] {
			return
		}
		entered[name] = true
		for _, step := range steps[name] {
			switch _, defined := functions[step.Text]; {
			case d.Report.Full():
			case !defined && slices.Contains(names, spec.AnyFunction):
			case !defined:
				d.reportUndefined(step, names, "function %q: its chain names %s, which is not a function", name, step)
			case entered[step.Text] && !left[step.Text]:
				d.Errorf(step.Pos, "", "function %q: the step %s leads back to this chain", name, step)
			default:
				visit(step.Text)
			}
		}
		left[name] = true
	}
	for _, name := range names {
		visit(name)
	}
}
