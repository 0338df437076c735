package main

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"regexp"
	"strings"

	"github.com/invopop/jsonschema"

	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
)

type object = map[string]any

// document gathers an OpenAPI description.
type document struct {
	paths   map[string]object
	schemas jsonschema.Definitions
}

func openAPI() (string, error) {
	admin, err := servedOperations()
	if err != nil {
		return "", err
	}
	d := document{map[string]object{}, jsonschema.Definitions{}}
	for _, o := range callOperations {
		d.add(o, "calls", "http://127.0.0.1:8080", []object{{}, {"key": []string{}}, {"token": []string{}}})
	}
	for _, o := range admin {
		security := []object{}
		if o.needs.Role != "" {
			security = append(security, object{"token": []string{string(o.needs.Role)}})
		}
		d.add(o, "admin", "http://127.0.0.1:7070", security)
	}
	text, err := json.Marshal(object{
		"openapi": "3.1.0",
		"info": object{
			"title": "Tappet", "version": "1",
			"description": `The call API and the admin API. Durations are in nanoseconds. Written by "go generate ./schemas".`,
		},
		"paths": d.paths,
		"components": object{"schemas": d.schemas, "securitySchemes": object{
			"token": object{"type": "http", "scheme": "bearer"},
			"key":   object{"type": "apiKey", "in": "header", "name": "x-api-key"},
		}},
	})
	if err != nil {
		return "", err
	}
	// Go writes null for a list that is empty.
	fitted := strings.NewReplacer(
		"#/$defs/", "#/components/schemas/",
		`"type":"array"`, `"type":["array","null"]`,
	).Replace(string(text))
	fitted = mapType.ReplaceAllString(fitted, `${1}["object","null"]`)
	text, err = json.MarshalIndent(json.RawMessage(fitted), "", " ")
	return string(text) + "\n", err
}

var (
	// mapType finds the type of a map, which may be null too.
	mapType       = regexp.MustCompile(`("additionalProperties":\{(?:[^{}]|\{[^{}]*\})*\},"type":)"object"`)
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
)

func (d document) add(o operation, tag, server string, security []object) {
	method, route, _ := strings.Cut(o.pattern, " ")
	text := object{"type": "string"}
	parameters := []object{}
	for _, match := range pathParameter.FindAllStringSubmatch(route, -1) {
		parameters = append(parameters, object{"name": match[1], "in": "path", "required": true, "schema": text})
	}
	for _, parameter := range o.parameters {
		place, meaning, _ := strings.Cut(parameter, ": ")
		in, name, _ := strings.Cut(place, " ")
		parameters = append(parameters, object{"name": name, "in": in, "description": meaning, "schema": text})
	}
	success, failure := "200", any(wire.ErrorBody{})
	if _, isQueued := o.reply.(queued.Accepted); isQueued {
		success = "202"
	}
	if _, isRaw := o.reply.(raw); isRaw && o.needs.Role == "" {
		// That is a function's reply, or a probe's.
		failure = raw{}
	}
	described := object{
		"summary": o.summary, "tags": []string{tag}, "servers": []object{{"url": server}}, "security": security,
		"parameters": parameters,
		"responses": object{
			success:   object{"description": "Done.", "content": d.content(o.reply)},
			"default": object{"description": "An error.", "content": d.content(failure)},
		},
	}
	if o.request != nil {
		described["requestBody"] = object{"content": d.content(o.request)}
	}
	if d.paths[route] == nil {
		d.paths[route] = object{}
	}
	d.paths[route][strings.ToLower(method)] = described
}

func (d document) content(body any) object {
	switch body.(type) {
	case raw:
		return object{"*/*": object{}}
	case open:
		return object{"application/json": object{"schema": object{}}}
	}
	reflector := jsonschema.Reflector{
		Anonymous: true, AllowAdditionalProperties: true, RequiredFromJSONSchemaTags: true, Namer: schemaName,
	}
	schema := reflector.Reflect(body)
	maps.Copy(d.schemas, schema.Definitions)
	schema.Version = ""
	schema.Definitions = nil
	return object{"application/json": object{"schema": schema}}
}

// schemaName has the package's, since several have a Query or an Answer.
func schemaName(t reflect.Type) string {
	if t.Name() == "" || t.PkgPath() == "" {
		return ""
	}
	return path.Base(t.PkgPath()) + "." + t.Name()
}
