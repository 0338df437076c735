package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

// layers has every package of the product, lowest first. A package imports only from its own layer and those below.
// Each entry covers the packages under it too, unless a longer one does. docs/design/architecture.md draws the same.
var layers = []struct {
	name     string
	packages []string
}{
	{"plumbing", []string{"internal/util", "internal/source"}},
	{"model", []string{
		"policy", "discovery", "internal/spec", "internal/scheduling", "internal/protocol/wire", "internal/protocol/node",
		"internal/observe", "internal/analysis", "internal/project", "internal/control/allocate", "xds/internal/model",
	}},
	{
		"storage and links",
		[]string{"internal/store", "internal/pki", "internal/protocol", "internal/code", "discovery/consul"},
	},
	{"roles", []string{"xds", "envoy", "invoker", "internal/gateway", "internal/control"}},
	{"commands", []string{"internal/daemon", "internal/cli", "schemas", "cmd"}},
	{"tests and tools", []string{"internal/testbed", "internal/store/storetest", "e2e", "bench", "examples", "tools"}},
}

// layerOf returns -1 for a package that no layer has.
func layerOf(pkg string) int {
	found, longest := -1, 0
	for i, layer := range layers {
		for _, prefix := range layer.packages {
			if strings.HasPrefix(pkg+"/", "tappet/"+prefix+"/") && len(prefix) > longest {
				found, longest = i, len(prefix)
			}
		}
	}
	return found
}

// dependencies returns what each of our packages imports, directly or not.
func dependencies(t *testing.T) map[string][]string {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = testbed.Root()
	all := map[string][]string{}
	for line := range strings.Lines(testbed.Run(t, list).Must(t)) {
		fields := strings.Fields(line)
		all[fields[0]] = fields[1:]
	}
	return all
}

func TestImportsPointTowardTheModel(t *testing.T) {
	t.Parallel()
	// No model package may need gRPC, Envoy's protobufs, Consul's client, metrics or a subprocess.
	machinery := regexp.MustCompile(`grpc|envoyproxy|hashicorp|prometheus|^os/exec$`)
	for pkg, imports := range dependencies(t) {
		own := layerOf(pkg)
		if own < 0 {
			t.Errorf("%s is in no layer", pkg)
			continue
		}
		for _, imported := range imports {
			if other := layerOf(imported); other > own {
				t.Errorf("%s (%s) imports %s (%s)", pkg, layers[own].name, imported, layers[other].name)
			}
			if layers[own].name == "model" && machinery.MatchString(imported) {
				t.Errorf("%s is part of the model, and imports %s", pkg, imported)
			}
		}
	}
}

func TestPackagesStayClearOfWhatTheyDoNotNeed(t *testing.T) {
	t.Parallel()
	all := dependencies(t)
	for pkg, forbidden := range map[string]string{
		"policy":             `tappet/(discovery|internal/(spec|protocol|project))`,
		"internal/spec":      `tappet/(policy|discovery|internal/(protocol|scheduling/(scale|costs)))`,
		"discovery":          `tappet/(policy|internal/(protocol|scheduling/(scale|costs)))`,
		"xds":                `tappet/(envoy|invoker|internal/(control|gateway))`,
		"invoker":            `tappet/(xds|envoy|internal/(control|gateway))`,
		"internal/control":   `tappet/(envoy|invoker|internal/gateway|discovery/consul)`,
		"cmd/tappet-invoker": `envoyproxy|tappet/(xds|envoy|internal/control)`,
	} {
		imports, exists := all["tappet/"+pkg]
		if !exists {
			t.Errorf("there is no package %s", pkg)
		}
		if i := slices.IndexFunc(imports, regexp.MustCompile(forbidden).MatchString); i >= 0 {
			t.Errorf("%s imports %s", pkg, imports[i])
		}
	}
}

func TestTheArchitectureListsEveryGroup(t *testing.T) {
	t.Parallel()
	const mostGroups = 18
	page, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", "design", "architecture.md"))
	testbed.Must(t, err)
	groups, err := os.ReadDir(filepath.Join(testbed.Root(), "internal"))
	testbed.Must(t, err)
	if len(groups) > mostGroups {
		t.Errorf("internal has %d groups, more than a newcomer can take in", len(groups))
	}
	for _, group := range groups {
		if !strings.Contains(string(page), "`internal/"+group.Name()+"`") {
			t.Errorf("the architecture leaves out internal/%s", group.Name())
		}
	}
}
