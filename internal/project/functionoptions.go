package project

import (
	"tappet/internal/source"
	"tappet/internal/spec"
)

// functionOptions reads the keys that package spec declares. Only a key that refers to something else in the project
// has a reader here.
var functionOptions = append(declared(spec.FunctionKeys, func(f *function) *spec.Function { return &f.Function },
	readers[function]{
		"chain":     readChain,
		"names":     readNames,
		"cost":      readCost,
		"arguments": readArguments,
		"tenant":    readTenant,
		"tag":       readTag,
		"sticky":    readSticky,
		"secrets":   readSecrets,
		"async":     readAsync,
		"source":    readSource,
		"ship":      readShip,
	}), buildOptions...)

func readChain(d *decoder, fn *function, field source.Field) {
	steps := field.Each()
	if len(steps) == 0 {
		d.Refuse(field, "", "a list of functions")
	}
	for _, step := range steps {
		var names []string
		for _, item := range step.Each() {
			name, ok := d.Text(item)
			names = append(names, name)
			if ok {
				d.steps = append(d.steps, reference{fn.name, item.Value})
			}
		}
		if len(names) == 0 {
			d.Refuse(step, "", "at least one function in each step")
		}
		fn.Chain = append(fn.Chain, names)
	}
}

func readTag(d *decoder, fn *function, field source.Field) {
	fn.Tag = d.Name(field.Value, "tag", source.CheckName)
	if fn.Tag != "" {
		d.pins = append(d.pins, reference{fn.name, field.Value})
	}
}
