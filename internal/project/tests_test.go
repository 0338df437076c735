package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/analysis/proof"
	"tappet/internal/source"
	"tappet/internal/spec"
)

const tested = `version: 1
policy: .
controllers: {ctl: {zone: plant}}
workers: {a: {zone: plant, sets: [edge]}, b: {zone: cloud}}
functions: {f: {url: "http://127.0.0.1:1", tag: t}, g: {url: "http://127.0.0.1:1"}}`

var testMistakes = map[string]string{
	`cases: [{name: n, tag: t, runs_on: a, down: [ctl, b], load: {a: {cpu: 5%, running: t}}}]`: "",
	`cases: [{name: n, tag: other, fails: unknown_tag}]`:                                       "",
	`cases: [{name: n, function: h, fails: unknown_function}]`:                                 "",
	`invariants: [{name: n, never_together: [t, t]}]`:                                          "",

	`case: []`:                                                           `2:1: error: unknown key "case"`,
	`cases: {name: n}`:                                                   `2:8: error: cases takes a list`,
	`cases: [{tag: t, fails: true}]`:                                     `2:9: error: the case has no name`,
	`cases: [{name: n, tag: t}]`:                                         `2:9: error: case "n": it expects nothing`,
	`cases: [{name: n, fails: true}]`:                                    `2:9: error: case "n": a case needs a tag or a function`,
	`cases: [{name: n, tag: t, fails: false}]`:                           `2:34: error: case "n": fails takes one of`,
	`cases: [{name: n, tag: t, fails: true, runs_on: a}]`:                `2:9: error: case "n": it says both`,
	`cases: [{name: n, tag: other, fails: true}]`:                        `2:24: error: case "n": the script has no tag "other"`,
	`cases: [{name: n, function: h, fails: true}]`:                       `2:29: error: case "n": no function is named "h"`,
	`cases: [{name: n, tag: t, runs_on: []}]`:                            `2:36: error: case "n": runs_on takes at least one value`,
	`cases: [{name: n, tag: t, full: edge, fails: true}]`:                `2:33: warning: case "n": there is no worker "edge"`,
	`invariants: [{name: n, tag: t}]`:                                    `2:14: error: invariant "n": an invariant takes exactly one of`,
	`invariants: [{name: n, tag: t, only_in: [plant]}]`:                  `2:41: error: invariant "n": only_in takes a mapping`,
	`invariants: [{name: n, tag: t, never_on: {}}]`:                      `2:42: error: invariant "n": never_on takes a mapping`,
	`invariants: [{name: n, tag: t, never_on: {zones: }}]`:               `error: invariant "n": expected the name of a zone`,
	`invariants: [{name: n, tag: t, never_on: {zones: clod}}]`:           `2:50: warning: invariant "n": there is no zone "clod"`,
	`invariants: [{name: n, tag: t, survives: rack}]`:                    `2:42: error: invariant "n": survives takes one of`,
	`invariants: [{name: n, never_together: [t]}]`:                       `2:14: error: invariant "n": never_together takes two tags`,
	`invariants: [{name: n, function: f, tag: default, survives: zone}]`: `2:14: error: invariant "n": the function "f" is pinned to "t"`,
	`invariants: [&i {name: n, tag: t, survives: zone}, {<<: *i}]`:       `error: the name "n" is given twice`,
	`force: " "`: `2:8: error: forcing a change takes a reason`,
	"cases: [" + strings.Repeat("{},", maxCases) + "{}]": `error: there may be at most 10000 cases`,
}

// The script here is the project's own folder, which holds the tests too.
func TestMistakesInTests(t *testing.T) {
	for text, want := range testMistakes {
		tree{FileName: tested, "script.yaml": "t: [workers: a]\n" + everywhere, TestsFileName: "version: 1\n" + text}.enter(t)
		if _, found := Load("."); len(found) != min(len(want), 1) || !strings.Contains(found.String(), want) {
			t.Errorf("%.100s\ngave %s\nwant %s", text, found, want)
		}
	}
}

func TestUnusedTags(t *testing.T) {
	t.Setenv("KEY", strings.Repeat("k", 40))
	const pinned, open = `functions: {f: {url: "http://127.0.0.1:1", tag: t}}`, `functions: {f: {url: "http://127.0.0.1:1"}}`
	for config, warned := range map[string]bool{
		pinned: true, open: false,
		open + "\ngateway: {keys: {k: {env: KEY, tags: [t]}}}":        true,
		open + "\ngateway: {keys: {k: {env: KEY, tags: [t, spare]}}}": false,
	} {
		tree{
			FileName: "version: 1\n" + config, "policy.yaml": "t: [workers: local]\nspare: [workers: local]\n" + everywhere,
		}.enter(t)
		_, found := Load(".")
		if len(found) > 1 || (len(found) == 1) != warned ||
			warned && !strings.Contains(found.String(), `2:1: warning: tag "spare": no function`) {
			t.Errorf("%s\ngave %s", config, found)
		}
	}
}

func exampleDirs(t testing.TB) (dirs []string) {
	if err := filepath.WalkDir("../../examples", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == FileName {
			dirs = append(dirs, filepath.Dir(path))
		}
		return err
	}); err != nil || len(dirs) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	return dirs
}

func TestEveryExamplePassesItsTests(t *testing.T) {
	for _, dir := range exampleDirs(t) {
		p, found := Load(dir)
		// A team's tests need the main project's script, so e2e/teams runs those.
		if p != nil && len(found) == 0 && p.Name != spec.MainProject {
			continue
		}
		if p == nil || len(p.Tests.Cases) == 0 || len(p.Tests.CheckPlaces(p.Workers, p.Controllers)) > 0 {
			t.Fatalf("%s needs a %s with cases and no mistakes: %s", dir, TestsFileName, found)
		}
		system := p.System()
		for _, c := range p.Tests.Cases {
			if outcome := system.Try(c); !outcome.Passed {
				t.Errorf("%s: %+v", dir, outcome)
			}
		}
		for _, result := range system.JudgeAll() {
			if result.Verdict != proof.Holds {
				t.Errorf("%s: %+v", dir, result)
			}
		}
	}
}

func TestMQTTLeavesTheEdgeUnlessIsolated(t *testing.T) {
	p, _ := Load("../../examples/mqtt")
	for distribution, want := range map[string]string{
		"isolated": "holds: ",
		"shared":   "broken: with W_2 full, a call tagged MQTT can run on W_1 (zone cloud) through LocalCtl (zone edge)",
	} {
		p.Settings.Distribution = distribution
		got := p.System().JudgeAll()[0]
		if got.Name != "MQTT stays at the edge" || string(got.Verdict)+": "+got.Scenario != want {
			t.Errorf("under %s: %+v", distribution, got)
		}
	}
}

// FuzzTests judges whatever is accepted, on a project that may lack every name in it.
func FuzzTests(f *testing.F) {
	for text := range testMistakes {
		f.Add("version: 1\n" + text[:min(len(text), 200)])
	}
	for _, dir := range exampleDirs(f) {
		text, _ := os.ReadFile(filepath.Join(dir, TestsFileName))
		f.Add(string(text))
	}
	factory, _ := Load("../../examples/factory")
	f.Fuzz(func(t *testing.T, text string) {
		p, d := *factory, decoder{}
		p.Tests = d.tests(source.File{Name: TestsFileName, Text: text})
		if d.Report.Errors() > 0 {
			return
		}
		if err := spec.CheckInvariants(p.Tests.Invariants); err != nil {
			t.Fatalf("a control plane would refuse what was accepted: %v", err)
		}
		system := p.System()
		for _, c := range p.Tests.Cases {
			system.Try(c)
		}
		for _, result := range system.JudgeAll() {
			if (result.Verdict == proof.Holds) != (result.Scenario == "") {
				t.Fatalf("%+v", result)
			}
		}
	})
}
