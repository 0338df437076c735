package project

import (
	"fmt"
	"slices"
	"strings"

	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/policy"
)

// functionKinds are the keys that say how to run a function.
var functionKinds = spec.RuntimeKeys.Names()

// function is a definition that is being read.
type function struct {
	spec.Function
	name    string
	written writtenCost
	sources Sources
}

func readFunctions(d *decoder, c *config, field source.Field) {
	entries, ok := d.Mapping(field, "functions: {hello: {command: [./hello]}}")
	if ok && len(entries) == 0 && !d.isShared {
		d.Errorf(field.Key.Pos, smallestConfig, `"functions" is empty`)
	}
	folded := map[string]*source.Node{}
	for _, entry := range entries {
		name := entry.Key
		if err := spec.CheckFunctionName(name.Text); err != nil && name.Text != spec.AnyFunction {
			d.Errorf(name.Pos, "", "%v", err)
		} else if first := folded[strings.ToLower(name.Text)]; first != nil {
			d.Errorf(name.Pos, "the other is at "+first.Pos.String(),
				"the function names %s and %s differ only in case", first, name)
		}
		folded[strings.ToLower(name.Text)] = name
		c.Functions[name.Text] = d.function(entry)
		c.FunctionPos[name.Text] = name.Pos
	}
	c.Sources = d.sources
	before := d.Report.Errors()
	d.checkChains(c.Functions)
	if d.Report.Errors() == before {
		if name, err := spec.CheckChains(d.withOthers(c.Functions)); err != nil {
			d.Errorf(c.FunctionPos[name], "", "function %q: %v", name, err)
		}
	}
}

func (d *decoder) function(entry source.Field) spec.Function {
	d.Subject = fmt.Sprintf("function %.*q: ", source.MaxName, entry.Key.Text)
	defer func() { d.Subject = "" }()
	f := function{Function: spec.DefaultFunction(), name: entry.Key.Text}
	fields, ok := d.Mapping(entry, "{command: [./hello]}")
	before := d.Report.Errors()
	allKnown := functionOptions.read(d, &f, fields)
	kinds := slices.DeleteFunc(slices.Clone(fields), func(f source.Field) bool {
		return !slices.Contains(functionKinds, f.Key.Text)
	})
	if !source.Has(fields, "platform") {
		f.OnPlatforms = len(f.Names) > 0 || f.name == spec.AnyFunction
	}
	switch {
	case len(kinds) > 1:
		d.Errorf(kinds[1].Key.Pos, "keep one of them", "it has both %s and %s", kinds[0].Key, kinds[1].Key)
	case len(kinds) == 0 && ok && allKnown && !f.OnPlatforms: // An unknown key is probably the missing one misspelt.
		d.Errorf(entry.Key.Pos, "add one of: "+strings.Join(functionKinds, ", ")+`; or "platform: true"`,
			"nothing says how to run it")
	case d.Report.Errors() == before && f.name == spec.AnyFunction:
		if err := f.CheckAs(f.name); err != nil {
			d.Errorf(entry.Key.Pos, "", "%v", err)
		}
	case d.Report.Errors() == before:
		d.reportConflicts(f.Function, fields)
		d.settleSources(&f, fields)
	}
	if d.team != "" && ok {
		d.settleTeamFunction(&f, entry.Key, fields)
	}
	if f.written.value != nil && d.Report.Errors() == before {
		d.costs = append(d.costs, f.written)
	}
	return f.Function
}

func (d *decoder) checkPins(script *policy.Script) {
	for _, tag := range d.gatewayTags {
		if !script.HasTag(tag.Text) && !d.Report.Full() {
			d.Errorf(tag.Pos, source.SuggestOrList(tag.Text, script.Tags()), "the script has no tag %s", tag)
		}
	}
	for _, pin := range d.pins {
		if !script.HasTag(pin.name.Text) && !d.Report.Full() {
			d.Errorf(pin.name.Pos, source.SuggestOrList(pin.name.Text, script.Tags()),
				"function %q: the script has no tag %s", pin.function, pin.name)
		}
	}
}

func (d *decoder) reportConflicts(f spec.Function, fields []source.Field) {
	conflicts := spec.FunctionKeys.Conflicts(&f)
	if err := f.CheckStoredSecrets(); err != nil && len(f.Secrets) == 0 {
		conflicts = append(conflicts, source.Conflict{Key: "secrets", Message: err.Error()})
	}
	for _, conflict := range conflicts {
		for _, field := range fields {
			if field.Key.Text == conflict.Key {
				d.Errorf(field.Key.Pos, "", "%s", conflict.Message)
			}
		}
	}
}
