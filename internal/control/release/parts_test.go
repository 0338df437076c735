package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"tappet/discovery"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
	"tappet/internal/spec/topologies"
	"tappet/internal/store"
	"tappet/policy"
)

func randomScript(random *rand.Rand) []source.File {
	options := []string{"", "", "    invalidate: capacity_used 50%\n", "    controller: c\n    topology_tolerance: none\n"}
	var text string
	for _, tag := range []string{"t0", "t1", "t2", "default"} {
		text += fmt.Sprintf("- %s:\n  - workers: [%s]\n%s  followup: fail\n", tag,
			[]string{"set: s0", "set: s1", "w0", "w3"}[random.IntN(4)],
			options[random.IntN(4)])
	}
	return []source.File{{Name: "policy.yaml", Text: text}}
}

func randomFunctions(random *rand.Rand) map[string]spec.Function {
	functions := map[string]spec.Function{}
	for range 6 {
		f := spec.DefaultFunction()
		f.Tag = []string{"", "t0", "t1", "t2"}[random.IntN(4)]
		if n := random.IntN(8); n == 0 {
			f.Image = "an.example/image"
		} else {
			f.Command = []string{fmt.Sprint("./f", n%2)}
		}
		functions[fmt.Sprint("f", random.IntN(6))] = f
	}
	return functions
}

// planned returns the functions that some plan offers to the worker.
func planned(r *Prepared, worker spec.Profile, controllers []discovery.Member) map[string]spec.Function {
	site := topologies.Listed([]spec.Profile{worker}, topologies.Profiles(controllers))
	topology := topologies.ForScript(site, r.Settings)
	offers := func(tag string) bool {
		for range (policy.Node{Children: r.Parsed.Plan(tag, &topology, "").Stages[0].Blocks}).Offers() {
			return true
		}
		return false
	}
	functions := maps.Clone(r.Functions)
	maps.DeleteFunc(functions, func(_ string, f spec.Function) bool {
		if f.Tag != "" {
			return !offers(f.Tag)
		}
		return !slices.ContainsFunc(r.Parsed.Tags(), offers)
	})
	return functions
}

// heldCatalog is a member's copy.
type heldCatalog struct {
	id        string
	functions map[string]spec.Function
}

func (h *heldCatalog) update(t *testing.T, catalog *Catalog) (wasWhole bool) {
	var sent link.CatalogDelta
	if err := json.Unmarshal(catalog.Encode(h.id, h.id), &sent); err != nil || sent.Base != "" && sent.Base != h.id {
		t.Fatalf("a delta from %q for %q: %v", sent.Base, h.id, err)
	}
	if sent.Base == "" {
		h.functions = map[string]spec.Function{}
	}
	h.id = catalog.ID
	maps.Copy(h.functions, sent.Functions)
	for _, name := range sent.Removed {
		delete(h.functions, name)
	}
	return sent.Base == ""
}

func TestWhatIsReusedFromEarlierReleasesChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var workers []spec.Profile
	for i := range 8 {
		workers = append(workers, spec.Profile{Label: fmt.Sprint("w", i), Sets: []string{fmt.Sprint("s", i%2)}})
	}
	workers[5].Platform = &spec.Platform{URL: "http://an.example"}
	workers[6].Zone = "far"
	workers[6].Distribution = string(policy.Isolated)
	held := make([]heldCatalog, len(workers))
	content := spec.Content{Settings: spec.DefaultSettings(), Functions: randomFunctions(random)}
	var preparer Preparer
	var previous *Prepared
	for version := range int64(100) {
		content.Script = randomScript(random)
		if random.IntN(3) == 0 {
			content.Functions = randomFunctions(random)
		}
		controllers := []discovery.Member{{Profile: spec.Profile{Label: "c", Zone: "near"}}}[:random.IntN(2)]
		stored := &store.Release{Entry: store.Entry{Version: version}, Content: content}
		r, err := preparer.Prepare(stored, previous)
		if err != nil {
			t.Fatal(err)
		}
		fresh, _ := new(Preparer).Prepare(stored, nil)
		if r.ID != fresh.ID || !slices.Equal(r.features, features.Needed(fresh.catalog.content)) {
			t.Fatalf("version %d has the id %s and the features %q", version, r.ID, r.features)
		}
		byClass := map[string]*Catalog{}
		for i, w := range workers {
			if byClass[r.ClassOf(w)] == nil {
				byClass[r.ClassOf(w)] = r.CatalogFor(w, controllers)
			}
			if held[i].update(t, byClass[r.ClassOf(w)]) && previous != nil {
				t.Errorf("version %d was sent whole to %s", version, w.Label)
			}
			want := planned(fresh, w, controllers)
			if part := r.CatalogFor(w, controllers); part.functionsHash != Hash(want) {
				t.Fatalf("version %d hashes the functions of %s otherwise than their JSON", version, w.Label)
			}
			if held[i].id != fresh.CatalogFor(w, controllers).ID || !reflect.DeepEqual(held[i].functions, want) {
				t.Fatalf("version %d gives %s %+v, want %+v", version, w.Label, held[i].functions, want)
			}
		}
		previous = r
	}
}
