package project

import (
	"fmt"
	"path/filepath"

	"tappet/internal/analysis/proof"
	"tappet/internal/source"
	"tappet/internal/spec"
)

// TestsFileName is the file of a project's expectations.
const TestsFileName = "tests.yaml"

const (
	maxCases      = 10_000
	smallestTests = "for example:\nversion: 1\ninvariants:\n  - {name: stays at the edge, tag: critical, only_in: {zones: [edge]}}"
)

// Tests is what a tests.yaml says.
type Tests struct {
	// File is empty if there is none.
	File       string
	Cases      []proof.Case
	Invariants []spec.Invariant
	// Pos is where each case and invariant is written, by its name.
	Pos map[string]source.Pos
	// Force is the reason to let one reload break invariants.
	Force string

	mentions []mention
}

var testsOptions = options[Tests]{
	versionOption[Tests](),
	custom("cases", entriesOf(caseOptions.schema(), maxCases), readCases, "One call in one situation each."),
	custom("invariants", entriesOf(invariantSchema, spec.MaxInvariants), readInvariants,
		"Promises about every situation."),
	plain("force", source.AnyText("text", spec.CheckReason), func(t *Tests) *string { return &t.Force },
		"A reason to let one reload under `tappet up` break invariants."),
}

func entriesOf(entry source.Schema, limit int) shape {
	return shape{"a list", entry.List().OrBlank().With("maxItems", limit)}
}

func readCases(d *decoder, t *Tests, field source.Field) {
	d.entries(t, field, "case", maxCases, func(entry *source.Node) { t.Cases = append(t.Cases, d.testCase(entry)) })
}

func readInvariants(d *decoder, t *Tests, field source.Field) {
	d.entries(t, field, "invariant", spec.MaxInvariants, func(entry *source.Node) {
		t.Invariants = append(t.Invariants, d.invariant(entry))
	})
}

// loadTests compares the tests with the rest of the project only if that is sound.
func (c *config) loadTests(dir string, sound bool) (found source.Diagnostics) {
	path := filepath.Join(dir, TestsFileName)
	if !exists(path) {
		if near := filepath.Join(dir, "tests.yml"); exists(near) {
			found.Warnf(source.Pos{File: near}, "rename it to "+TestsFileName, "this is not read, so the project has no tests")
		}
		return found
	}
	file, found := source.ReadFile(path)
	if found != nil {
		return found
	}
	var d decoder
	c.Tests = d.tests(file)
	if !sound {
		return d.Report.Diagnostics()
	}
	d.checkSubjects(&c.Project)
	// A team's places are those of the running system.
	if c.Name != spec.MainProject {
		return d.Report.Diagnostics()
	}
	return append(d.Report.Diagnostics(), c.Tests.CheckPlaces(c.Workers, c.Controllers)...)
}

func (d *decoder) tests(file source.File) Tests {
	t := Tests{File: file.Name, Pos: map[string]source.Pos{}}
	root := d.root(file, smallestTests)
	if root == nil {
		return t
	}
	testsOptions.read(d, &t, root.Fields)
	if !source.Has(root.Fields, "version") {
		d.Errorf(root.Pos, `add "version: 1"`, `"version" is missing`)
	}
	t.mentions = d.mentions
	return t
}

// entries reads a list of named mappings.
func (d *decoder) entries(t *Tests, field source.Field, what string, limit int, read func(*source.Node)) {
	switch list := field.Value; {
	case list.Kind != source.List && !list.IsNull():
		d.Refuse(field, fmt.Sprintf(`start each %s with "- name:"`, what), "a list")
		return
	case len(list.Items) > limit:
		d.Errorf(list.Items[limit].Pos, "", "there may be at most %d %ss", limit, what)
		return
	}
	for _, entry := range field.Value.Items {
		if entry.Kind != source.Mapping {
			d.Errorf(entry.Pos, fmt.Sprintf(`start each %s with "- name:"`, what), "expected a mapping, found %s", entry)
			continue
		}
		if !source.Has(entry.Fields, "name") {
			d.Errorf(entry.Pos, `add "name:" and a few words`, "the %s has no name", what)
		}
		for _, f := range entry.Fields {
			if name := f.Value.Text; f.Key.Text == "name" && name != "" {
				if first, taken := t.Pos[name]; taken {
					d.Errorf(f.Value.Pos, "the other is at "+first.String(), "the name %s is given twice", f.Value)
				}
				t.Pos[name] = entry.Pos
				d.Subject = fmt.Sprintf("%s %.*q: ", what, source.MaxName, name)
			}
		}
		read(entry)
		d.Subject = ""
	}
}

var testNameType = func() source.Type[string] {
	t := source.AnyText("text", func(name string) error {
		if err := source.CheckName(name); err != nil {
			return fmt.Errorf("the name %w", err)
		}
		return nil
	})
	t.Schema = source.NameSchema
	return t
}()
