package syntax

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"tappet/internal/source"
)

// The language's authors published these scripts. They are not ours to commit, so they are kept in a folder
// "shared" beside the repository's root. The project must pass without them, so this skips in CI too.
func TestPublishedScripts(t *testing.T) {
	const root = "../../.."
	dir := filepath.Join(root, "..", "shared", "data", "scripts")
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		t.Skip("the authors' scripts are not in shared/data/scripts, beside the repository's root")
	}
	for folder, valid := range map[string]bool{"valid": true, "invalid": false} {
		paths, _ := filepath.Glob(filepath.Join(dir, folder, "*.y*ml"))
		if len(paths) == 0 {
			t.Errorf("no scripts in %s", folder)
		}
		for _, path := range paths {
			t.Run(folder+"/"+filepath.Base(path), func(t *testing.T) {
				file, found := source.ReadFile(path)
				if found != nil {
					t.Fatal(found)
				}
				if _, found = Parse([]source.File{file}); valid && len(found) > 0 || !valid && !found.HasErrors() {
					t.Errorf("Parse gave %q", found)
				}
				if _, found = Format(file); found.HasErrors() == valid {
					t.Errorf("Format gave %q", found)
				}
			})
		}
	}
}
