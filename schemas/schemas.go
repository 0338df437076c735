// Package schemas holds the JSON Schemas of a project's files, which editors use for completion.
//
// tappet.json and tests.json are generated from the declarations of their keys, along with the tables in the docs.
// policy.json is written by hand, and a test holds it to the parser.
package schemas

import "embed"

//go:generate go run ../tools/reference ..

//go:embed *.json
var files embed.FS

// Names lists the schemas. Each is named after the file that it describes.
func Names() []string { return []string{"policy", "tappet", "tests"} }

// Get returns a schema's text.
func Get(name string) (text []byte, known bool) {
	text, err := files.ReadFile(name + ".json")
	return text, err == nil
}
