package schemas_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"tappet/internal/project"
	"tappet/policy"
	"tappet/schemas"
)

func compile(t *testing.T, name string) *jsonschema.Schema {
	text, _ := schemas.Get(name)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource(name, document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile(name)
}

// probe asks a parser about each place that a schema describes, by putting a value there and reading the complaints.
type probe struct {
	*testing.T
	file, dir string
	asked     int
}

// place makes a document with a value in one spot.
type place func(value any) any

func (p *probe) complaints(at place, value any) (text string) {
	document, _ := json.Marshal(at(value))
	p.asked++
	if p.file == "policy" {
		_, found := policy.Parse(policy.File{Text: string(document)})
		return found.String()
	}
	for name, text := range map[string][]byte{
		"tappet": []byte(`{version: 1, functions: {f: {command: [f]}}}`), p.file: document,
	} {
		if err := os.WriteFile(filepath.Join(p.dir, name+".yaml"), text, 0o600); err != nil {
			p.Fatal(err)
		}
	}
	_, found := project.Load(p.dir)
	return found.String()
}

const nonsense = "qqqqqqqqqqqq"

var listed = regexp.MustCompile(`one of:? ([\w, -]+?)(, found "` + nonsense + `"|\n|$)`)

// expect compares the schema's words with those that the parser lists when it is given nonsense.
func (p *probe) expect(s *jsonschema.Schema, complaints string, words []string) {
	var known []string
	for _, complaint := range regexp.MustCompile(`(?m)^\S.*`+nonsense+`.*(\n .*)*`).FindAllString(complaints, 1) {
		if match := listed.FindStringSubmatch(complaint); match != nil {
			known = strings.Split(match[1], ", ")
		}
	}
	slices.Sort(known)
	if !slices.Equal(known, slices.Sorted(slices.Values(words))) {
		p.Errorf("%s has %v, and the parser has %v:\n%s", s.Location, slices.Sorted(slices.Values(words)), known, complaints)
	}
}

func (p *probe) visit(s *jsonschema.Schema, at place) {
	for _, other := range slices.Concat(s.AnyOf, s.AllOf, []*jsonschema.Schema{s.Ref}) {
		if other != nil {
			p.visit(other, at)
		}
	}
	if item, isList := s.Items.(*jsonschema.Schema); isList {
		p.visit(item, func(v any) any { return at([]any{v}) })
	}
	entry, isOpen := s.AdditionalProperties.(*jsonschema.Schema)
	if isOpen {
		p.visit(entry, func(v any) any { return at(map[string]any{"x": v}) })
	} else if len(s.Properties) > 0 {
		p.expect(s, p.complaints(at, map[string]any{nonsense: 1}), slices.Collect(maps.Keys(s.Properties)))
	}
	for key, property := range s.Properties {
		p.visit(property, func(v any) any {
			fields := map[string]any{key: v}
			// The parser looks no further into a tag without blocks, or an item without a set.
			if isOpen {
				fields["x"] = []any{map[string]any{"workers": "w"}}
			} else if s.Properties["wrk"] != nil && !slices.Contains([]string{"wrk", "set", "label"}, key) {
				fields["set"] = "s"
			} else if s.Properties["topology_tolerance"] != nil && key == "strategy" {
				// Alone, that would be the tag's strategy.
				fields["workers"] = "w"
			}
			return at(fields)
		})
	}
	p.values(s, at)
}

func (p *probe) values(s *jsonschema.Schema, at place) {
	takes := func(value any, want bool) {
		if complaints := p.complaints(at, value); strings.Contains(complaints, fmt.Sprintf(`found "%v"`, value)) == want {
			p.Errorf("%s takes %v: %v, and the parser says:\n%s", s.Location, value, want, complaints)
		}
	}
	if s.Enum != nil {
		p.expect(s, p.complaints(at, nonsense), strings.Fields(strings.Trim(fmt.Sprint(s.Enum.Values), "[]")))
	}
	if s.Minimum != nil {
		least, _ := s.Minimum.Float64()
		most, _ := s.Maximum.Float64()
		for n, within := range map[float64]bool{
			least: true, most: true, most + 1: false, least - min(1, max(least/2, 1-least)): false,
		} {
			text, _ := json.Marshal(n)
			takes(json.Number(text), within)
		}
	}
	if s.Types != nil && slices.Equal(s.Types.ToStrings(), []string{"boolean"}) {
		p.expect(s, p.complaints(at, nonsense), []string{"true", "false"})
	}
	for _, example := range s.Examples {
		takes(example, true)
		if s.Validate(example) != nil {
			p.Errorf("%s refuses its own example %v", s.Location, example)
		}
	}
}

func TestKeysWordsAndBoundsAreTheParsers(t *testing.T) {
	for _, name := range schemas.Names() {
		p := probe{T: t, file: name, dir: t.TempDir()}
		p.visit(compile(t, name), func(v any) any { return v })
		t.Logf("%s: %d probes", name, p.asked)
		if p.asked < 20 {
			t.Errorf("the schema %s was hardly looked at", name)
		}
	}
}

func validate(schema *jsonschema.Schema, text string) error {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return schema.Validate(value)
}

func TestExamplesAreValid(t *testing.T) {
	for _, name := range schemas.Names() {
		schema, checked := compile(t, name), 0
		for _, root := range []string{"../examples", "../internal/cli/offline/starter"} {
			if err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
				if filepath.Base(path) == name+".yaml" {
					text, _ := os.ReadFile(path)
					checked++
					if validate(schema, string(text)) != nil {
						t.Errorf("%s: %v", path, validate(schema, string(text)))
					}
				}
				return err
			}); err != nil || checked == 0 {
				t.Fatalf("no %s.yaml was found: %v", name, err)
			}
		}
	}
}

func TestWhatFmtWritesIsValid(t *testing.T) {
	schema := compile(t, "policy")
	const spellings = `
t:
  strategy: Best-First
  followup: fail
  blocks:
    - {controller: c, topology_tolerance: same, workers: [a, label: "*edge", "*"], affinity: [!t]}
    - invalidate: {capacity_used: 12.5, max_concurrent_invocations: 3, max_latency: 20ms}
      workers: [{set: s, strategy: next-coprime, invalidate: overload}]
`
	formatted, found := policy.Format(policy.File{Text: spellings})
	if err := validate(schema, formatted); err != nil || len(found) > 0 {
		t.Errorf("%s\n%v\n%s", formatted, err, found)
	}
	if validate(schema, strings.Replace(formatted, "same", "some", 1)) == nil {
		t.Error("a misspelt word is valid")
	}
}
