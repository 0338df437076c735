package project

import (
	"maps"
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// kind is what a name in a test stands for.
type kind string

const (
	aTag        kind = "tag"
	aFunction   kind = "function"
	aZone       kind = "zone"
	aSet        kind = "set"
	aWorker     kind = "worker"
	aController kind = "controller"
	aMember     kind = "worker or controller"
)

// mention is a name that a test uses. A misspelt one could make the test pass whatever the script says.
type mention struct {
	kind    kind
	name    *source.Node
	subject string
}

func (d *decoder) mention(n *source.Node, what kind) string {
	check := source.CheckLabel
	if what == aTag {
		check = source.CheckName
	}
	name := d.Name(n, string(what), check)
	if name != "" {
		d.mentions = append(d.mentions, mention{what, n, d.Subject})
	}
	return name
}

func (d *decoder) mentionAll(field source.Field, what kind) (names []string) {
	for _, item := range d.Some(field) {
		names = append(names, d.mention(item.Value, what))
	}
	return names
}

func (d *decoder) mentionSet(field source.Field, what kind) []string {
	return slices.Compact(slices.Sorted(slices.Values(d.mentionAll(field, what))))
}

// checkSubjects looks up the tags and functions of the tests.
func (d *decoder) checkSubjects(p *Project) {
	d.isShared = len(p.Settings.Projects) > 0
	_, anyFunction := p.Functions[spec.AnyFunction]
	for _, m := range d.mentions {
		switch _, defined := p.Functions[m.name.Text]; {
		case d.Report.Full():
		case m.kind == aFunction && !defined && !anyFunction:
			d.reportUndefined(m.name, slices.Collect(maps.Keys(p.Functions)), "%sno function is named %s", m.subject, m.name)
		case m.kind != aTag || p.Script.HasTag(m.name.Text):
		case p.Settings.UnknownTagIsDefault:
			d.Report.Warnf(m.name.Pos, "", "%sthe script has no tag %s, so the default tag places it", m.subject, m.name)
		default:
			d.Errorf(m.name.Pos, source.Suggest(m.name.Text, p.Script.Tags()), "%sthe script has no tag %s", m.subject, m.name)
		}
	}
	for _, i := range p.Tests.Invariants {
		if pin := p.Functions[i.Function].Tag; pin != "" && i.Tag != "" && i.Tag != pin {
			d.Errorf(
				p.Tests.Pos[i.Name],
				"keep one of them",
				"invariant %q: the function %q is pinned to %q, so no call to it has the tag %q",
				i.Name,
				i.Function,
				pin,
				i.Tag,
			)
		}
	}
}

// CheckPlaces warns about each zone, set and label in the tests that none of these members has.
func (t Tests) CheckPlaces(workers, controllers []spec.Profile) source.Diagnostics {
	known := map[kind]map[string]bool{aZone: {}, aSet: {}, aWorker: {}, aController: {}, aMember: {}}
	for role, members := range map[kind][]spec.Profile{aWorker: workers, aController: controllers} {
		for _, m := range members {
			known[role][m.Label] = true
			known[aMember][m.Label] = true
			known[aZone][m.Zone] = true
			for _, set := range m.Sets {
				known[aSet][set] = true
			}
		}
	}
	var report source.Report
	warned := 0
	for _, m := range t.mentions {
		if names := known[m.kind]; names != nil && !names[m.name.Text] && warned <= source.MaxDiagnostics {
			report.Warnf(m.name.Pos, source.Suggest(m.name.Text, slices.Collect(maps.Keys(names))),
				"%sthere is no %s %s", m.subject, m.kind, m.name)
			warned++
		}
	}
	return report.Diagnostics()
}
