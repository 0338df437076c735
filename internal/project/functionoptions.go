package project

import (
	"strings"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
	"tappet/internal/spec"
)

// functionKinds are the options that say how to run a function. It has one, unless it is only on platforms.
var functionKinds = []string{"command", "url", "image", "chain"}

// functionOptions are the keys of a function. A new one also needs its bound in spec.Function.Check.
var functionOptions = options[function]{
	"command":    readCommand,
	"url":        readURL,
	"image":      func(d *decoder, fn *function, f source.Field) { fn.Image = d.checkedText(f, spec.CheckImage) },
	"chain":      readChain,
	"platform":   func(d *decoder, fn *function, f source.Field) { fn.OnPlatforms = d.yesOrNo(f) },
	"names":      readNames,
	"idempotent": func(d *decoder, fn *function, f source.Field) { fn.Idempotent = d.yesOrNo(f) },
	"cost":       readCost,
	"arguments":  readArguments,
	"placement":  func(d *decoder, fn *function, f source.Field) { fn.Placement = word(d, f, schedule.Placements()...) },
	"slo":        readSLO,
	"tenant":     readTenant,
	"weight":     func(d *decoder, fn *function, f source.Field) { fn.Weight = d.fraction(f, spec.ShareRange) },
	"deflation": func(d *decoder, fn *function, f source.Field) {
		fn.Deflation = new(d.percentage(f, spec.DeflationRange))
	},
	"tag":           readTag,
	"env":           readEnv,
	"memory":        func(d *decoder, fn *function, f source.Field) { fn.Memory = d.memory(f) },
	"cpu":           func(d *decoder, fn *function, f source.Field) { fn.CPU = d.fraction(f, spec.CPURange) },
	"timeout":       func(d *decoder, fn *function, f source.Field) { fn.Timeout = d.duration(f, spec.TimeoutRange) },
	"start_timeout": func(d *decoder, fn *function, f source.Field) { fn.StartTimeout = d.duration(f, spec.TimeoutRange) },
	"idle_timeout":  func(d *decoder, fn *function, f source.Field) { fn.IdleTimeout = d.duration(f, spec.TimeoutRange) },
	"eject_after":   func(d *decoder, fn *function, f source.Field) { fn.EjectAfter = d.whole(f, spec.CountRange) },
	"eject_for":     func(d *decoder, fn *function, f source.Field) { fn.EjectFor = d.duration(f, spec.TimeoutRange) },
	"concurrency":   func(d *decoder, fn *function, f source.Field) { fn.Concurrency = d.whole(f, spec.CountRange) },
	"min":           func(d *decoder, fn *function, f source.Field) { fn.Min = d.whole(f, spec.InstancesRange) },
	"max":           func(d *decoder, fn *function, f source.Field) { fn.Max = d.whole(f, spec.InstancesRange) },
	"secrets":       readSecrets,
	"ready":         func(d *decoder, fn *function, f source.Field) { fn.Ready = d.checkedText(f, spec.CheckReady) },
	"contract":      func(d *decoder, fn *function, f source.Field) { fn.Contract = word(d, f, spec.Contracts()...) },
	"event":         func(d *decoder, fn *function, f source.Field) { fn.Event = word(d, f, spec.Events()...) },
	"code":          func(d *decoder, fn *function, f source.Field) { fn.Code = d.checkedText(f, spec.CheckPath) },
	"main":          func(d *decoder, fn *function, f source.Field) { fn.Main, _ = d.text(f) },
	"args":          readArgs,
	"port":          func(d *decoder, fn *function, f source.Field) { fn.Port = d.whole(f, spec.PortRange) },
	"processes":     func(d *decoder, fn *function, f source.Field) { fn.Processes = d.whole(f, spec.ProcessesRange) },
}

func readCommand(d *decoder, fn *function, field source.Field) {
	if field.Value.Kind != source.List &&
		(field.Value.Kind != source.Scalar || strings.ContainsAny(field.Value.Text, " \t\n")) {
		d.refuse(field, "no shell splits the words: write them as in [python3, app.py]",
			"a list of a program and its arguments")
		return
	}
	before := d.report.Errors()
	for _, item := range each(field) {
		arg, _ := d.text(item)
		fn.Command = append(fn.Command, arg)
	}
	if err := spec.CheckCommand(fn.Command); err != nil && d.report.Errors() == before {
		d.errorf(field.Value.Pos, "for example: command: [./hello]", "%v", err)
	}
}

func readURL(d *decoder, fn *function, field source.Field) {
	var ok bool
	if fn.URL, ok = d.text(field); !ok {
		return
	}
	if err := spec.CheckURL(fn.URL); err != nil {
		d.errorf(field.Value.Pos, "for example: http://127.0.0.1:9000", "%v", err)
	}
}

func readChain(d *decoder, fn *function, field source.Field) {
	steps := each(field)
	if len(steps) == 0 {
		d.refuse(field, "", "a list of functions")
	}
	for _, step := range steps {
		var names []string
		for _, item := range each(step) {
			name, ok := d.text(item)
			names = append(names, name)
			if ok {
				d.steps = append(d.steps, reference{fn.name, item.Value})
			}
		}
		if len(names) == 0 {
			d.refuse(step, "", "at least one function in each step")
		}
		fn.Chain = append(fn.Chain, names)
	}
}

func readTag(d *decoder, fn *function, field source.Field) {
	fn.Tag = d.name(field.Value, "tag", source.CheckName)
	if fn.Tag != "" {
		d.pins = append(d.pins, reference{fn.name, field.Value})
	}
}

func readEnv(d *decoder, fn *function, field source.Field) {
	variables, _ := d.mapping(field, "env: {MODE: fast}")
	for _, variable := range variables {
		if err := spec.CheckEnv(variable.Key.Text, variable.Value.Text); err != nil {
			d.errorf(variable.Key.Pos, "", "%v", err)
			continue
		}
		if fn.Env == nil {
			fn.Env = map[string]string{}
		}
		fn.Env[variable.Key.Text], _ = d.text(variable)
	}
}
