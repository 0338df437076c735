package project

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// teamKeys are all that a team's tappet.yaml may have.
var teamKeys = []string{"version", "project", "functions", "triggers"}

// findTeam looks ahead, since the other keys depend on whose project this is.
func (d *decoder) findTeam(c *config, fields []source.Field) []source.Field {
	d.isShared = source.Has(fields, "projects")
	for _, field := range fields {
		if field.Key.Text == "project" && field.Value.Text != spec.MainProject {
			d.team = d.CheckedText(field, spec.CheckProjectName)
			d.isShared = true
		}
	}
	if d.team == "" {
		return fields
	}
	c.Name = d.team
	return slices.DeleteFunc(slices.Clone(fields), func(field source.Field) bool {
		isMains := !slices.Contains(teamKeys, field.Key.Text) &&
			slices.ContainsFunc(configOptions, func(o option[config]) bool { return o.Name == field.Key.Text })
		if isMains {
			d.Errorf(field.Key.Pos, "a team's project has only functions, triggers and tests",
				"%s belongs to the main project", field.Key)
		}
		return isMains
	})
}

func readProjects(d *decoder, c *config, field source.Field) {
	const example = "projects: {vision: {tags: [edge]}}"
	entries, _ := d.Mapping(field, example)
	for _, entry := range entries {
		if err := spec.CheckTeamName(entry.Key.Text); err != nil {
			d.Errorf(entry.Key.Pos, "", "%v", err)
		}
		var grant spec.Grant
		before := d.Report.Errors()
		fields, _ := d.Mapping(entry, example)
		spec.GrantKeys.Read(&d.Decoder, &grant, fields)
		if d.Report.Errors() > before {
			continue
		}
		if len(grant.Tags) == 0 {
			d.Errorf(entry.Key.Pos, "for example: "+example, "the project %s needs at least one tag", entry.Key)
		}
		for _, key := range fields {
			if key.Key.Text != "tags" {
				continue
			}
			for _, tag := range key.Each() {
				d.gatewayTag(tag)
			}
		}
		if c.Settings.Projects == nil {
			c.Settings.Projects = map[string]spec.Grant{}
		}
		c.Settings.Projects[entry.Key.Text] = grant
	}
}

// settleTeamFunction makes the function its team's.
func (d *decoder) settleTeamFunction(f *function, name *source.Node, fields []source.Field) {
	f.Project = d.team
	if f.Starts() {
		f.Tenant = d.team
	}
	if f.name == spec.AnyFunction {
		d.Errorf(name.Pos, "", "only the main project can have it")
	} else if !source.Has(fields, "tag") {
		d.Errorf(name.Pos, `add "tag:" and one of the tags that the main project grants`, "it must be pinned to a tag")
	}
}

// standAlone gives a team's project what the main one would, so that it can be checked and run without that:
// a script under which each of its tags may use any worker, and a grant of all that it uses.
func (d *decoder) standAlone(c *config, dir string) {
	if path := filepath.Join(dir, defaultScript); exists(path) {
		d.Report.Warnf(source.Pos{File: path}, "", "this is not read: the script belongs to the main project")
	}
	grant := spec.Grant{Commands: true, Calls: spec.Content{Functions: c.Functions, Triggers: c.Triggers}.Callees()}
	for _, pin := range d.pins {
		grant.Tags = append(grant.Tags, pin.name.Text)
	}
	for _, tag := range d.gatewayTags {
		grant.Tags = append(grant.Tags, tag.Text)
	}
	if len(grant.Tags) == 0 {
		return
	}
	slices.Sort(grant.Tags)
	grant.Tags = slices.Compact(grant.Tags)
	c.Settings.Projects = map[string]spec.Grant{d.team: grant}
	text := ""
	for _, tag := range grant.Tags {
		// JSON's strings are YAML's too, and a string always encodes.
		quoted, _ := json.Marshal(tag)
		text += "- " + string(quoted) + ":\n    - workers:\n        - set:\n  followup: fail\n"
	}
	c.ScriptFiles = []source.File{{Name: filepath.Join(dir, defaultScript), Text: text}}
}

// reportUndefined reports a name that is none of this project's functions. It may be another project's.
func (d *decoder) reportUndefined(name *source.Node, known []string, format string, args ...any) {
	hint := source.Suggest(name.Text, known)
	switch {
	case !d.isShared:
		d.Errorf(name.Pos, hint, format, args...)
	case hint != "":
		d.Report.Warnf(name.Pos, hint, format+", unless another project has it", args...)
	}
}

// withOthers lets a chain's step be any function, if there are other projects.
func (d *decoder) withOthers(functions map[string]spec.Function) map[string]spec.Function {
	if !d.isShared {
		return functions
	}
	functions = maps.Clone(functions)
	functions[spec.AnyFunction] = spec.Function{}
	return functions
}
