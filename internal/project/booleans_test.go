package project

import (
	"testing"

	"tappet/internal/source"
)

func TestBooleansInYAMLsThreeSpellings(t *testing.T) {
	for word, want := range map[string]struct{ value, valid bool }{
		"true": {true, true}, "True": {true, true}, "TRUE": {true, true},
		"false": {false, true}, "False": {false, true}, "FALSE": {false, true},
		"tRUE": {}, "yes": {}, "off": {}, "1": {},
	} {
		var d decoder
		c := d.config(source.File{Text: "{version: 1, functions: {f: {command: f}}, pass_over: " + word + "}"})
		if c.Settings.PassOver != want.value || (d.Report.Errors() == 0) != want.valid {
			t.Errorf("pass_over: %s gave %v\n%s", word, c.Settings.PassOver, d.Report.Diagnostics())
		}

		d = decoder{}
		tests := d.tests(source.File{Text: "{version: 1, cases: [{name: n, tag: t, fails: " + word + "}]}"})
		if got := tests.Cases[0].Fails; (got == "no_worker") != want.value || (d.Report.Errors() == 0) != want.value {
			t.Errorf("fails: %s gave %q\n%s", word, got, d.Report.Diagnostics())
		}
	}
}
