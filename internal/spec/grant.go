package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"tappet/internal/source"
)

// MainProject owns the script, the settings and the invariants. Every other project is a team's, and has only
// functions.
const MainProject = "main"

// Grant is what the main project lets a team's project do.
type Grant struct {
	Tags     []string `json:"tags"`
	Commands bool     `json:"commands,omitempty"`
	Calls    []string `json:"calls,omitempty"`
}

// GrantKeys are the keys of one entry of "projects".
var GrantKeys = source.Keys[Grant]{
	source.Key[Grant, []string]{
		Name:     "tags",
		Field:    func(g *Grant) *[]string { return &g.Tags },
		Takes:    source.ListOf("a list of names", source.AnyText("a name", source.CheckName)),
		Required: true,
		Doc:      "The tags that its functions may be pinned to.",
	},
	source.Key[Grant, bool]{
		Name:  "commands",
		Field: func(g *Grant) *bool { return &g.Commands },
		Takes: source.Boolean(),
		Doc:   "Lets it run programs on workers and name their files, which is [full trust](security.md#threat-model).",
	},
	source.Key[Grant, []string]{
		Name:  "calls",
		Field: func(g *Grant) *[]string { return &g.Calls },
		Takes: source.ListOf("a list of names", source.AnyText("a name", CheckFunctionName)),
		Doc:   "The functions of other projects that its chains, follow-ups and triggers may call.",
	},
}

var projectsType = source.Type[map[string]Grant]{
	Doc:    "a mapping",
	Schema: source.Object(GrantKeys.Info()).ByName().OrBlank(),
	Check: eachEntry(func(name string, g Grant) error {
		if len(g.Tags) == 0 {
			return fmt.Errorf("the project %.70q needs at least one tag", name)
		}
		return cmp.Or(CheckTeamName(name), GrantKeys.Check(&g))
	}),
}

// CheckProjectName says why no project can have this name.
func CheckProjectName(name string) error {
	if CheckFunctionName(name) != nil {
		return fmt.Errorf("%.70q cannot be the name of a project, which %s", name, plainNameRule)
	}
	return nil
}

// CheckTeamName is CheckProjectName for any but the main project.
func CheckTeamName(name string) error {
	if name == MainProject {
		return errors.New(`"main" is the project that has the script, and cannot be a team's`)
	}
	return CheckProjectName(name)
}

const plainNameRule = `starts with a letter or digit and has up to 63 of A-Z, a-z, 0-9, "_", "." and "-"`

// Owner is the name of the function's project.
func (f Function) Owner() string { return cmp.Or(f.Project, MainProject) }

// checkFunction says why the grant does not cover a team's function. All has the functions of every project.
func (g Grant) checkFunction(f Function, all map[string]Function) error {
	if !slices.Contains(g.Tags, f.Tag) {
		return fmt.Errorf("it must be pinned, by \"tag\", to one of its project's tags: %q", g.Tags)
	}
	if f.Starts() && f.Tenant != f.Project {
		return errors.New("its tenant must be its project")
	}
	if key := f.keyOnWorker(); key != "" && !g.Commands {
		return fmt.Errorf(`%s needs "commands: true" in the main project's entry for %q`, key, f.Project)
	}
	for _, callee := range f.Callees() {
		if err := g.checkCall(f.Project, callee, all); err != nil {
			return err
		}
	}
	if f.Rolling == nil {
		return nil
	}
	if f.Rolling.Previous.Project != f.Project {
		return errors.New("its rollout starts from another project's revision")
	}
	return g.checkFunction(f.Rolling.Previous, all)
}

func (g Grant) checkCall(project, callee string, all map[string]Function) error {
	if all[callee].Project != project && !slices.Contains(g.Calls, callee) {
		return fmt.Errorf(`it names %q, which is neither the project's own nor among its "calls"`, callee)
	}
	return nil
}

func (g Grant) checkTrigger(t Trigger, all map[string]Function) error {
	if err := g.checkCall(t.Project, t.Function, all); err != nil {
		return err
	}
	// A gateway would connect to any server for it, on its own loopback too, and hand over what that sends.
	if t.Schedule == "" && !g.Commands {
		return errors.New(`a trigger that names a broker needs "commands: true" for its project`)
	}
	if f := all[t.Function]; f.Tag == "" && f.Project != standInProject && !slices.Contains(g.Tags, t.Tag) {
		return fmt.Errorf(`its function has no pin, so it needs a "tag" of its project's: %q`, g.Tags)
	}
	return nil
}

// keyOnWorker describes a key that names a program, a file or a server by way of the worker. It is "" if there is none.
func (f Function) keyOnWorker() string {
	switch {
	case len(f.Command) > 0:
		return `"command"`
	case f.URL != "":
		return `"url"`
	case f.OnPlatforms || len(f.Names) > 0:
		return `"platform" or "names"`
	case IsLocalImage(f.Image) || len(f.Ship) > 0:
		return "an image that is not in a registry"
	case f.Code != "":
		return `"code"`
	case len(f.Secrets) > 0:
		return "a secret that is a file, and not {stored: NAME},"
	}
	return ""
}
