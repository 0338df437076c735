package project

import (
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

const smallestConfig = "for example:\nversion: 1\nfunctions:\n  hello: {command: [./hello]}"

// config is what a tappet.yaml says.
type config struct {
	Project
	// script is the value of the policy key, and nil if there is no such key.
	script *source.Node
	// scriptUnknown is set when a mistake hides where the script is.
	scriptUnknown bool
	// management is the value of the gateway's key of that name.
	management *source.Node
	gatewayPos source.Pos
	triggerPos map[string]source.Pos
}

var configOptions = slices.Concat(
	options[config]{
		versionOption[config](),
		custom(
			"project",
			aName,
			func(*decoder, *config, source.Field) {},
			"The name of a [team's project](projects.md#projects), which has only `functions` and `triggers`.",
		).byDefault("`main`"),
		custom("policy", aPath, readScriptPath,
			"The script: a file or a folder, relative to the project.").byDefault("`policy.yaml`"),
		custom("functions", aMapping(functionOptions.schema().OrBlank().ByName()), readFunctions,
			"[Functions](configuration.md#functions), by name.").required(),
		custom("triggers", aMapping(triggerOptions.schema().ByName().OrBlank()), readTriggers,
			"[Schedules and subscriptions](triggers.md) that call functions, by name."),
		custom("workers", aMapping(workerOptions.schema().OrBlank().ByName()), readWorkers,
			"[Workers](configuration.md#workers-and-controllers), by label.").byDefault("one, `local`"),
		custom("controllers", aMapping(controllerOptions.schema().OrBlank().ByName().OrBlank()), readControllers,
			"[Controllers](configuration.md#workers-and-controllers), by label."),
		custom("gateway", aMapping(gatewayOptions.schema().OrBlank()), readGateway,
			"[Routes, keys and rate limits](configuration.md#gateway)."),
	},
	declared(spec.SettingsKeys, func(c *config) *spec.Settings { return &c.Settings },
		readers[config]{"services": readServices, "projects": readProjects}),
)

func (d *decoder) config(file source.File) *config {
	c := &config{Project: Project{
		Name:        spec.MainProject,
		Settings:    spec.DefaultSettings(),
		Workers:     []spec.Profile{defaultWorker("local")},
		Functions:   map[string]spec.Function{},
		FunctionPos: map[string]source.Pos{},
	}}
	root := d.root(file, smallestConfig)
	if root == nil {
		c.scriptUnknown = true
		return c
	}
	configOptions.read(d, c, d.findTeam(c, root.Fields))
	c.UnreadKeys = d.unreadKeys
	d.checkNameKeys(c.Workers)
	d.settleGateway(c)
	d.settleCosts(c)
	d.checkTenants(c.Settings)
	if !source.Has(root.Fields, "version") {
		d.Errorf(root.Pos, `add "version: 1"`, `"version" is missing`)
	}
	if !source.Has(root.Fields, "functions") {
		d.Errorf(root.Pos, smallestConfig, `"functions" is missing`)
	}
	return c
}

func readScriptPath(d *decoder, c *config, field source.Field) {
	path, ok := d.Text(field)
	if ok && path == "" {
		d.Refuse(field, "", "the path of a file or folder")
	}
	c.script = field.Value
	c.scriptUnknown = path == ""
}
