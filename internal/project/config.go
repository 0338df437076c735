package project

import (
	"path/filepath"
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
}

var configOptions = options[config]{
	"version": readVersion[config],
	"policy":  readScriptPath,
	"distribution": func(d *decoder, c *config, f source.Field) {
		c.Settings.Distribution = word(d, f, spec.Distributions()...)
	},
	"tag_from": readTagFrom,
	"unknown_tag": func(d *decoder, c *config, f source.Field) {
		c.Settings.UnknownTagIsDefault = word(d, f, "error", "default") == "default"
	},
	"max_body":    func(d *decoder, c *config, f source.Field) { c.Settings.MaxBody = d.size(f, spec.MaxBodyRange) },
	"wait":        func(d *decoder, c *config, f source.Field) { c.Settings.Wait = d.duration(f, spec.WaitRange) },
	"queue":       func(d *decoder, c *config, f source.Field) { c.Settings.Queue = d.whole(f, spec.CountRange) },
	"pass_over":   func(d *decoder, c *config, f source.Field) { c.Settings.PassOver = d.yesOrNo(f) },
	"controllers": readControllers,
	"workers":     readWorkers,
	"functions":   readFunctions,
	"services":    readServices,
	"scheduling":  readScheduling,
	"scaling":     readScaling,
	"tenants":     readTenants,
	"gateway":     readGateway,
}

func (d *decoder) config(file source.File) *config {
	c := &config{Project: Project{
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
	configOptions.read(d, c, root.Fields)
	d.checkNameKeys(c.Workers)
	d.settleGateway(c)
	d.settleCosts(c)
	d.checkTenants(c.Settings.Scaling.Tenants)
	if !has(root.Fields, "version") {
		d.errorf(root.Pos, `add "version: 1"`, `"version" is missing`)
	}
	if !has(root.Fields, "functions") {
		d.errorf(root.Pos, smallestConfig, `"functions" is missing`)
	}
	return c
}

// root returns the file's one mapping, or nil.
func (d *decoder) root(file source.File, example string) *source.Node {
	text := source.Decode(file, &d.report)
	if text == nil {
		return nil
	}
	documents, ok := text.Documents(&d.report)
	switch {
	case !ok:
		return nil
	case len(documents) == 0:
		d.errorf(source.Pos{File: file.Name, Line: 1, Column: 1}, example, "the file is empty")
		return nil
	case len(documents) > 1:
		d.errorf(documents[1].Pos, `remove the "---" above`,
			"%s holds one document, and a second starts here", filepath.Base(file.Name))
		return nil
	case documents[0].Kind != source.Mapping:
		d.errorf(documents[0].Pos, example, "expected a mapping, found %s", documents[0])
		return nil
	}
	return documents[0]
}

func readVersion[T any](d *decoder, _ *T, field source.Field) {
	if field.Value.Text != "1" {
		d.refuse(field, "this version of Tappet reads only version 1", "1")
	}
}

func readScriptPath(d *decoder, c *config, field source.Field) {
	path, ok := d.text(field)
	if ok && path == "" {
		d.refuse(field, "", "the path of a file or folder")
	}
	c.script, c.scriptUnknown = field.Value, path == ""
}

func readTagFrom(d *decoder, c *config, field source.Field) {
	items := each(field)
	if len(items) == 0 {
		d.refuse(field, "", "at least one of header, query, body")
	}
	c.Settings.TagFrom = nil
	for _, item := range items {
		switch from := word(d, item, spec.TagSources()...); {
		case slices.Contains(c.Settings.TagFrom, from):
			d.errorf(item.Value.Pos, "", "tag_from lists %q twice", from)
		case from != "":
			c.Settings.TagFrom = append(c.Settings.TagFrom, from)
		}
	}
}
