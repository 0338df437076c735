package store_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/store/storetest"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return store.NewMemory() })
}

func TestDir(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return mustOpen(t, t.TempDir()) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, dir string) store.Store {
	t.Helper()
	s, err := store.OpenDir(dir)
	must(t, err)
	t.Cleanup(func() { _ = s.(io.Closer).Close() })
	return s
}

func stateOf(s store.Store) (state store.State) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.Watch(ctx, func(published store.State) {
		state = published
		cancel()
	})
	return state
}

func copyOfFormat1(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	return dir
}

func TestDirHasOneOwnerAndOutlivesIt(t *testing.T) {
	dir := t.TempDir()
	first := mustOpen(t, dir)
	for i := range store.Kept + 2 {
		storetest.MustCommit(t, first, fmt.Sprint("r", i))
	}
	storetest.MustDrain(t, first, "w")
	_, err := first.(store.Superseder).Supersede(t.Context(), storetest.Release("last"), store.AnyVersion, nil)
	must(t, err)
	if _, err := store.OpenDir(dir); err == nil || !strings.Contains(err.Error(), "another control plane") {
		t.Errorf("opening it twice: %v", err)
	}
	must(t, first.(io.Closer).Close())
	if diff := cmp.Diff(stateOf(first), stateOf(mustOpen(t, dir))); diff != "" {
		t.Error(diff)
	}
	if files, _ := os.ReadDir(filepath.Join(dir, "releases")); len(files) != store.Kept {
		t.Errorf("%d releases are on disk", len(files))
	}
}

// The fixture stands for users' folders. Never rewrite it.
func TestFormat1IsStillRead(t *testing.T) {
	release := storetest.Release("hello")
	release.Version, release.Time = 7, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	release.Settings = spec.Settings{
		Distribution: "isolated", TagFrom: []spec.TagSource{"header"}, MaxBody: 16 << 20, Wait: 10 * time.Second, Queue: 1000,
	}
	want := store.State{Release: &release, Marks: store.Marks{
		DrainedWorkers: []string{
			"w",
		},
		DrainedControllers: []string{"c"},
		DrainedZones:       []string{"z"},
		ControllerZones:    map[string]string{"c": "plant"},
	}}
	if diff := cmp.Diff(want, stateOf(mustOpen(t, copyOfFormat1(t)))); diff != "" {
		t.Error(diff)
	}
}

func TestDirRefusesWhatItCannotRead(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"marks.json", `{"format":3,"data":[]}`, "marks.json: written by a newer Tappet"},
		{"releases/8.json", `{"format":3,"data":{}}`, "8.json: written by a newer Tappet"},
		{"releases/2.json", `{"format":3,"data":{}}`, "2.json: written by a newer Tappet"},
		{"releases/8.json", `{"format":1,"da`, "8.json: not a Tappet document"},
		{"releases/8.json", `{}`, "states no format"},
		{"releases/8.json", `{"format":1,"data":{"version":3}}`, "8.json holds version 3"},
	} {
		dir := copyOfFormat1(t)
		must(t, os.WriteFile(filepath.Join(dir, test.file), []byte(test.text), 0o600))
		if _, err := store.OpenDir(dir); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.text, err, test.want)
		}
	}
}

func TestDirDoesWithoutWhatIsNotInForce(t *testing.T) {
	for _, test := range []struct{ file, text, want string }{
		{"releases/2.json", ``, "version 2 is damaged"},
		{"releases/2.json", `{"format":1,"data":{"version":3}}`, "2.json holds version 3"},
		{"identity.json", `{"form`, "identity is damaged"},
	} {
		dir := copyOfFormat1(t)
		must(t, os.WriteFile(filepath.Join(dir, test.file), []byte(test.text), 0o600))
		s := mustOpen(t, dir)
		if state := stateOf(s); state.Version() != 7 || !strings.Contains(strings.Join(state.Damaged, ""), test.want) {
			t.Errorf("%s: version %d, with %q", test.file, state.Version(), state.Damaged)
		}
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, dir)
	must(t, os.Remove(filepath.Join(dir, "releases")))
	if _, err := s.Commit(t.Context(), storetest.Release("a"), 0); err == nil || stateOf(s).Release != nil {
		t.Errorf("got %v, and version %d", err, stateOf(s).Version())
	}
}
