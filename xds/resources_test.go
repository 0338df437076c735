package xds

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"tappet/internal/protocol/node"
	"tappet/xds/internal/resources"
)

// TestResources translates each archive in testdata/resources, which holds a project and a proxy.json.
// To keep the golden files short, a resource, or a large part of one, is written out only the first time.
func TestResources(t *testing.T) {
	inputs, err := filepath.Glob("testdata/resources/*.txtar")
	must(t, err)
	if len(inputs) == 0 {
		t.Fatal("there are no inputs")
	}
	w := goldenWriter{t: t, lua: luaAbbreviations(t), firstIn: map[string]string{}}
	goldens := map[string]string{}
	for _, input := range inputs {
		golden := strings.TrimSuffix(input, ".txtar") + ".yaml"
		var text strings.Builder
		for _, r := range allResources(snapshotOfArchive(t, input)) {
			if err := validate(r); err != nil {
				t.Errorf("%s: %s: %v", input, r.Name, err)
			}
			text.WriteString(w.write(filepath.Base(golden), r))
		}
		goldens[golden] = text.String()
	}
	checkGoldens(t, "testdata/resources/*.yaml", goldens)
}

func snapshotOfArchive(t *testing.T, path string) *resources.Snapshot {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	dir := t.TempDir()
	proxy := node.Proxy{Listen: "127.0.0.1:8080"}
	for _, file := range archive.Files {
		must(t, os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o600))
		if file.Name == "proxy.json" {
			must(t, json.Unmarshal(file.Data, &proxy))
		}
	}
	return mustConfig(t, inputSpeaking(t, dir, proxy.Protocol)).snapshot(proxy)
}

func allResources(snapshot *resources.Snapshot) []resources.Resource {
	all := slices.Concat(snapshot.Listeners, snapshot.Routes, snapshot.Clusters)
	for _, name := range slices.Sorted(maps.Keys(snapshot.Legs)) {
		all = append(all, snapshot.Legs[name].Assignment(resources.Health{}))
	}
	return all
}

// validate runs Envoy's protobuf validation, and goes into each Any, which the generated validators do not.
func validate(r resources.Resource) error {
	return protorange.Range(r.Body.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			if checked, ok := message.Interface().(interface{ Validate() error }); ok {
				return checked.Validate()
			}
		}
		return nil
	})
}

// luaAbbreviations replaces the text of each Lua file with its name.
func luaAbbreviations(t *testing.T) *strings.Replacer {
	paths, err := filepath.Glob("internal/resources/lua/*.lua")
	must(t, err)
	var pairs []string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		pairs = append(pairs, string(text), "<"+filepath.Base(path)+">")
	}
	return strings.NewReplacer(pairs...)
}

// goldenWriter writes resources as short YAML.
type goldenWriter struct {
	t   *testing.T
	lua *strings.Replacer
	// firstIn says where each large value was written out, by its YAML.
	firstIn map[string]string
}

func (w goldenWriter) write(file string, r resources.Resource) string {
	message, err := r.Body.UnmarshalNew()
	must(w.t, err)
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	must(w.t, err)
	var document yaml.Node
	must(w.t, yaml.Unmarshal(text, &document))
	body := document.Content[0]
	title := fmt.Sprint(r.Body.MessageName().Name(), " ", r.Name)
	w.abbreviate(body)
	w.replaceRepeats(body, file+", "+title)
	// The hash covers the bytes on the wire, Lua included.
	title += fmt.Sprintf(" (%.4x)", sha256.Sum256(r.Body.Value))
	return w.encode(map[string]*yaml.Node{title: body})
}

func (w goldenWriter) encode(value any) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	must(w.t, encoder.Encode(value))
	must(w.t, encoder.Close())
	return text.String()
}

// abbreviate shortens Lua and type URLs, and puts small values on one line. It returns about how wide n is there.
func (w goldenWriter) abbreviate(n *yaml.Node) int {
	const oneLine = 120
	n.Style = 0
	n.Value = w.lua.Replace(n.Value)
	if name, isType := strings.CutPrefix(n.Value, "type.googleapis.com/"); isType {
		n.Value = strings.TrimPrefix(name, "envoy.extensions.")
	}
	width := len(n.Value) + 2
	for _, child := range n.Content {
		width += w.abbreviate(child)
	}
	if n.Kind != yaml.ScalarNode && width <= oneLine {
		n.Style = yaml.FlowStyle
	}
	return width
}

func (w goldenWriter) replaceRepeats(n *yaml.Node, place string) {
	if n.Kind == yaml.ScalarNode || n.Style == yaml.FlowStyle {
		return
	}
	key := w.encode(n)
	if first, seen := w.firstIn[key]; seen {
		if first == place {
			first = "this resource, above"
		}
		*n = yaml.Node{Kind: yaml.ScalarNode, Value: "as in " + first}
		return
	}
	w.firstIn[key] = place
	for _, child := range n.Content {
		w.replaceRepeats(child, place)
	}
}
