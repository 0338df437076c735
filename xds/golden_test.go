package xds

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files, and remove stale ones")

// checkGoldens compares the files that match the pattern with got, which has each file's text by its path.
func checkGoldens(t *testing.T, pattern string, got map[string]string) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	must(t, err)
	for _, path := range paths {
		switch _, wanted := got[path]; {
		case wanted:
		case *update:
			must(t, os.Remove(path))
		default:
			t.Errorf("%s is stale; -update removes it", path)
		}
	}
	for path, text := range got {
		if *update {
			must(t, os.WriteFile(path, []byte(text), 0o644))
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Errorf("%v; -update writes it", err)
		} else if diff := cmp.Diff(string(want), text); diff != "" {
			t.Errorf("%s differs; -update rewrites it (-want +got):\n%s", path, diff)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
