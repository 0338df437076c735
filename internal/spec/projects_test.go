package spec

import (
	"slices"
	"strings"
	"testing"
)

func teamFunction(change func(*Function)) Content {
	f := DefaultFunction()
	f.Image, f.Tag, f.Project, f.Tenant = "registry.example/f", "edge", "vision", "vision"
	change(&f)
	c := Content{Functions: map[string]Function{"f": f}}
	c.Settings.Projects = map[string]Grant{"vision": {Tags: []string{"edge"}}}
	return c
}

// A new key must be put in one of the two lists, and so be thought about.
func TestEveryKeyIsJudgedForATeamWithoutCommands(t *testing.T) {
	namesNothingOnTheWorker := strings.Fields(`
		chain source tag cost arguments placement sticky rollout idempotent protocol max_upload prefix env memory cpu ready
		concurrency contract args port processes main event min max slo tenant weight deflation
		timeout start_timeout idle_timeout eject_after eject_for async`)
	refused := map[string][]func(*Function){
		"command":  {func(f *Function) { f.Command = []string{"cat"} }},
		"url":      {func(f *Function) { f.URL = "http://127.0.0.1:7070" }},
		"image":    {func(f *Function) { f.Image = "oci:/var" }, func(f *Function) { f.Image = "archive:/etc/key" }},
		"ship":     {func(f *Function) { f.Ship = Source{AnyArch: ""} }},
		"platform": {func(f *Function) { f.OnPlatforms = true }},
		"names":    {func(f *Function) { f.Names = map[string]string{"openfaas": "theirs"} }},
		"secrets":  {func(f *Function) { f.Secrets = map[string]string{"s": "/etc/key"} }},
		"code":     {func(f *Function) { f.Code = "/etc/key" }},
	}
	if err := teamFunction(func(*Function) {}).CheckProjects(); err != nil {
		t.Fatal(err)
	}
	for _, key := range FunctionKeys.Names() {
		if slices.Contains(namesNothingOnTheWorker, key) == (refused[key] != nil) {
			t.Errorf("the key %s must be in one list", key)
		}
		for _, change := range refused[key] {
			inRollout := func(f *Function) {
				f.Rolling = &Rolling{Previous: *f}
				change(&f.Rolling.Previous)
			}
			for _, c := range []Content{teamFunction(change), teamFunction(inRollout)} {
				if err := c.CheckProjects(); err == nil || !strings.Contains(err.Error(), "commands: true") {
					t.Errorf("%s without commands: %v", key, err)
				}
				c.Settings.Projects["vision"] = Grant{Tags: []string{"edge"}, Commands: true}
				if err := c.CheckProjects(); err != nil {
					t.Errorf("%s with commands: %v", key, err)
				}
			}
		}
	}
}

// A client that is not ours can send any field.
func TestATeamCannotPoseAsAnother(t *testing.T) {
	for name, change := range map[string]func(*Function){
		"another tenant":        func(f *Function) { f.Tenant = "billing" },
		"no pin":                func(f *Function) { f.Tag = "" },
		"an unlisted project":   func(f *Function) { f.Project = "billing" },
		"a stand-in's project":  func(f *Function) { f.Project = standInProject },
		"main's earlier secret": func(f *Function) { f.Rolling = &Rolling{Previous: DefaultFunction()} },
	} {
		if teamFunction(change).CheckProjects() == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	stored := teamFunction(func(*Function) {})
	sent := teamFunction(func(f *Function) { f.Project = "" })
	sent.Settings.Projects["vision"] = Grant{Tags: []string{"edge"}, Commands: true}
	merged, err := stored.With("vision", sent)
	if err != nil || len(merged.Functions) > 0 || merged.Settings.Projects["vision"].Commands {
		t.Errorf("got %+v, %v", merged, err)
	}
}
