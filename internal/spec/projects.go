package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FunctionsOf returns the functions that a project owns.
func (c Content) FunctionsOf(project string) map[string]Function {
	own := map[string]Function{}
	for name, f := range c.Functions {
		if f.Owner() == project {
			own[name] = f
		}
	}
	return own
}

// PartOf returns what an apply of the project replaces.
func (c Content) PartOf(project string) Content {
	c.Functions = c.FunctionsOf(project)
	c.Triggers = c.triggersOf(project)
	if project != MainProject {
		return Content{Functions: c.Functions, Triggers: c.Triggers}
	}
	return c
}

func (c Content) triggersOf(project string) map[string]Trigger {
	own := maps.Clone(c.Triggers)
	maps.DeleteFunc(own, func(_ string, t Trigger) bool { return t.Owner() != project })
	return own
}

// triggersWith returns nil if there is none.
func (c Content) triggersWith(project string, sent Content) (all map[string]Trigger, err error) {
	all = map[string]Trigger{}
	maps.Copy(all, sent.triggersOf(project))
	for name, t := range c.Triggers {
		if t.Owner() == project {
			continue
		}
		if _, taken := all[name]; taken {
			return nil, fmt.Errorf("trigger %q: the name belongs to the project %q, until that one removes it", name, t.Owner())
		}
		all[name] = t
	}
	if len(all) == 0 {
		return nil, nil
	}
	return all, nil
}

// UnlistedProject is the error for a project that does not exist.
func UnlistedProject(project string) error {
	return fmt.Errorf(`there is no project %.70q: the main project must list it under "projects" first`, project)
}

// With returns the content with one project's part replaced by its part of sent.
func (c Content) With(project string, sent Content) (Content, error) {
	if project == MainProject && len(c.Settings.Projects)+len(sent.Settings.Projects) == 0 {
		return sent, nil
	}
	if _, listed := c.Settings.Projects[project]; !listed && project != MainProject {
		return c, UnlistedProject(project)
	}
	others := map[string]string{}
	functions := sent.FunctionsOf(project)
	own := slices.Sorted(maps.Keys(functions))
	for name, f := range c.Functions {
		if f.Owner() != project && f.Project != standInProject {
			others[strings.ToLower(name)] = f.Owner()
			functions[name] = f
		}
	}
	for _, name := range own {
		if owner, taken := others[strings.ToLower(name)]; taken {
			return c, fmt.Errorf("function %q: the name belongs to the project %q, until that one removes it", name, owner)
		}
	}
	triggers, err := c.triggersWith(project, sent)
	if err != nil {
		return c, err
	}
	if project == MainProject {
		c = sent
	}
	c.Functions = functions
	c.Triggers = triggers
	return c, nil
}

// standInProject owns what WithStandIns adds. No real project can have the name.
const standInProject = "(elsewhere)"

// WithStandIns adds a function that no worker has for each that is called, but is in a project which is not here.
// That lets one project run alone.
func (c Content) WithStandIns() Content {
	if _, hasAny := c.Functions[AnyFunction]; hasAny || len(c.Settings.Projects) == 0 {
		return c
	}
	c.Functions = maps.Clone(c.Functions)
	for _, step := range c.Callees() {
		if _, defined := c.Functions[step]; !defined {
			standIn := DefaultFunction()
			standIn.OnPlatforms = true
			standIn.Project = standInProject
			c.Functions[step] = standIn
		}
	}
	return c
}

// Callees lists the functions that chains, follow-ups and triggers name, sorted, each once.
func (c Content) Callees() (names []string) {
	for _, f := range c.Functions {
		names = append(names, f.Callees()...)
	}
	for _, t := range c.Triggers {
		names = append(names, t.Function)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var errNotListed = errors.New(`the main project does not list its project under "projects"`)

// CheckProjects names each function and trigger of a team that its project's grant does not cover.
func (c Content) CheckProjects() error {
	var problems []error
	for name, f := range c.Functions {
		if f.Project == "" || f.Project == standInProject && f.OnPlatforms && !f.Native() {
			continue
		}
		grant, listed := c.Settings.Projects[f.Project]
		err := grant.checkFunction(f, c.Functions)
		if !listed {
			err = errNotListed
		} else if name == AnyFunction {
			err = errors.New("only the main project can have it")
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("function %q of the project %.70q: %w", name, f.Project, err))
		}
	}
	for name, t := range c.Triggers {
		grant, listed := c.Settings.Projects[t.Project]
		err := grant.checkTrigger(t, c.Functions)
		if !listed {
			err = errNotListed
		}
		if err != nil && t.Project != "" {
			problems = append(problems, fmt.Errorf("trigger %q of the project %.70q: %w", name, t.Project, err))
		}
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(problems...)
}

// SeenBy returns what the holder of a project's token may read. A team sees the policy that places its functions,
// and nothing that says who may call or how a platform is reached.
func (c Content) SeenBy(project string) Content {
	c.Functions = c.FunctionsOf(project)
	c.Triggers = c.triggersOf(project)
	if project == MainProject {
		return c
	}
	grant, listed := c.Settings.Projects[project]
	c.Settings.Projects = nil
	if listed {
		c.Settings.Projects = map[string]Grant{project: grant}
	}
	c.Settings.Gateway = Gateway{}
	c.Settings.Direct = slices.Clone(c.Settings.Direct)
	for i, w := range c.Settings.Direct {
		c.Settings.Direct[i].Platform = &Platform{Kind: w.Platform.Kind, Direct: true, Service: w.Platform.Service}
	}
	return c
}

// Hazards describes what a change of one project takes away that its author may not have meant to.
func Hazards(project string, before, after Content) (hazards []string) {
	if before.Settings.Gateway.Authenticates() && !after.Settings.Gateway.Authenticates() {
		hazards = append(hazards, "this turns off the gateway's authentication: anybody who reaches it can call any function")
	}
	had := 0
	var removed []string
	for name, f := range before.Functions {
		if f.Owner() != project {
			continue
		}
		had++
		if _, kept := after.Functions[name]; !kept {
			removed = append(removed, name)
		}
	}
	if 2*len(removed) > had {
		const mostShown = 10
		slices.Sort(removed)
		names := strings.Join(removed[:min(len(removed), mostShown)], ", ")
		if len(removed) > mostShown {
			names += ", ..."
		}
		hazards = append(hazards,
			fmt.Sprintf("this removes %d of the %d functions of the project %s: %s", len(removed), had, project, names))
	}
	return hazards
}
