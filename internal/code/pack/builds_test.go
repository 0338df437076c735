package pack

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tappet/internal/code/blobs"
	"tappet/internal/project"
	"tappet/internal/spec"
)

func TestABuildRunsAgainOnlyForItsFiles(t *testing.T) {
	dir := folder(t, map[string]string{"app": "1", "requirements": "1"})
	var runs strings.Builder
	b := build{command: []string{"sh", "-c", "printf x; date +%N >output"}, root: dir, arch: "any", output: &runs}
	in := inputs{roots: []string{dir}, rebuildOn: []string{"./require*"}}
	for _, step := range [][2]string{{"app", "x"}, {"app", "x"}, {"requirements", "xx"}} {
		file, err := os.OpenFile(filepath.Join(dir, step[0]), os.O_APPEND|os.O_WRONLY, 0)
		must(t, err)
		_, _ = file.WriteString("more")
		must(t, file.Close())
		must(t, in.runIfStale(t.Context(), b.run))
		if runs.String() != step[1] {
			t.Fatalf("after an edit of %s, it has run %d times", step[0], runs.Len())
		}
	}
}

func TestASaveBetweenABuildAndItsListingIsNoticed(t *testing.T) {
	for _, rebuildOn := range [][]string{nil, {"text"}} {
		dir := folder(t, map[string]string{"text": "one"})
		b := build{command: []string{"cp", "text", "code"}, root: dir, arch: "any"}
		in := inputs{roots: []string{dir}, rebuildOn: rebuildOn}
		expect := func(when string, want bool) {
			listing, err := ListSource(dir, nil)
			must(t, err)
			if got := in.haveMissedASave(listing); got != want {
				t.Errorf("with rebuild_on %q, %s: got %t", rebuildOn, when, got)
			}
		}
		must(t, in.runIfStale(t.Context(), b.run))
		expect("after the build", false)
		must(t, os.WriteFile(filepath.Join(dir, "text"), []byte("another"), 0o644))
		expect("after a save", true)
		must(t, in.runIfStale(t.Context(), b.run))
		expect("after the next build", false)
	}
}

func TestAFailedBuildDoesNotSetItselfOff(t *testing.T) {
	dir := folder(t, map[string]string{"app": "1"})
	var runs strings.Builder
	b := build{command: []string{"sh", "-c", "printf x; echo >>log; exit 1"}, root: dir, arch: "any", output: &runs}
	in := inputs{roots: []string{dir}}
	for i, want := range []string{"x", "x", "xx"} {
		if i == 2 {
			must(t, os.WriteFile(filepath.Join(dir, "app"), []byte("mended"), 0o644))
		}
		if err := in.runIfStale(t.Context(), b.run); err == nil || runs.String() != want {
			t.Fatalf("try %d: %d runs, %v", i+1, runs.Len(), err)
		}
	}
}

// author edits a project as under "tappet up". Its source is the folder src, where each build prints a letter.
type author struct {
	*testing.T
	Packer
	dir  string
	runs strings.Builder
	// stored is as a control plane's store.
	stored map[string]bool
}

func newAuthor(t *testing.T, functions string) *author {
	a := &author{T: t, stored: map[string]bool{}, dir: folder(t, map[string]string{
		"src/text": "one", "policy.yaml": "- default: [{workers: [w]}]",
		"tappet.yaml": "version: 1\nworkers: {w: {}}\nfunctions:\n" + functions,
	})}
	a.Packer = Packer{Output: &a.runs, Incremental: true, Send: a.store}
	return a
}

func (a *author) store(_ context.Context, _ string, packed []Blob) error {
	for _, blob := range packed {
		if a.stored[blob.Digest] {
			continue
		}
		content, err := blob.Open()
		if err != nil {
			return err
		}
		err = blobs.CopyVerified(io.Discard, content, blob.Digest)
		_ = content.Close()
		if err != nil {
			return err
		}
		a.stored[blob.Digest] = true
	}
	return nil
}

func (a *author) save(text string) {
	must(a.T, os.WriteFile(filepath.Join(a.dir, "src/text"), []byte(text), 0o644))
}

// reload returns the source of f, and the letters of the builds that ran.
func (a *author) reload() (_ spec.Source, ran string, failed bool) {
	loaded, found := project.Load(a.dir)
	if loaded == nil {
		a.Fatal(found)
	}
	a.runs.Reset()
	found, err := a.Pack(a.Context(), loaded)
	must(a.T, err)
	return loaded.Functions["f"].Source, a.runs.String(), found.HasErrors()
}

const twoArches = "{amd64: src, arm64: src}"

func function(name, source, script string) string {
	return fmt.Sprintf("  %s: {command: [run], source: %s, build: [sh, -c, %q]}\n", name, source, script)
}

func TestBuildsComeToRest(t *testing.T) {
	const f, g = "printf f; echo $GOARCH >>f", "printf g; echo >>g"
	for name, c := range map[string]struct {
		functions, afterASave string
		fails                 bool
	}{
		"two architectures":    {function("f", twoArches, f), "ff", false},
		"one of them fails":    {function("f", twoArches, f+"; [ $GOARCH = amd64 ]"), "ff", true},
		"two functions":        {function("f", "src", f) + function("g", "src", g), "fg", false},
		"both fail":            {function("f", "src", f+"; false") + function("g", "src", g+"; false"), "fg", true},
		"with one output":      {function("f", "src", f) + function("g", "src", "printf g; echo >>f"), "fg", false},
		"and one architecture": {function("f", twoArches, f) + function("g", "src", g), "ffg", false},
	} {
		a := newAuthor(t, c.functions)
		a.reload()
		// The first function has yet to see the files that the second one made.
		a.reload()
		for _, want := range []string{"", c.afterASave, ""} {
			if want != "" {
				a.save("another")
			}
			if _, ran, failed := a.reload(); ran != want || failed != c.fails {
				t.Errorf("%s: %q ran, want %q; failed: %t", name, ran, want, failed)
			}
		}
	}
}

func TestEachArchitectureGetsTheLastSave(t *testing.T) {
	// The second architecture's build plays an editor, once there is something to save.
	const script = "cp text code; echo $GOARCH >>code; if [ $GOARCH = arm64 -a -e ../next ]; then mv ../next text; fi"
	a := newAuthor(t, function("f", twoArches, script))
	a.save("last")
	want, _, _ := a.reload()
	a.save("earlier")
	must(t, os.WriteFile(filepath.Join(a.dir, "next"), []byte("last"), 0o644))
	if got, _, _ := a.reload(); len(got) != 2 || got["amd64"] == got["arm64"] || !maps.Equal(got, want) {
		t.Errorf("after a save during the build: got %v, want %v", got, want)
	}
	clear(a.stored)
	if got, _, _ := a.reload(); !maps.Equal(got, want) || !a.stored[want["amd64"]] || len(a.stored) < 4 {
		t.Errorf("after the store lost its blobs: got %v, and it has %v", got, a.stored)
	}
}
