package syntax

import (
	"os"
	"path/filepath"
	"testing"

	"tappet/internal/source"
)

// The language's authors published these scripts. They are not ours to commit.
func TestPublishedScripts(t *testing.T) {
	dir := os.Getenv("TAPP_PUBLISHED_SCRIPTS")
	if dir == "" {
		t.Skip("TAPP_PUBLISHED_SCRIPTS does not name a folder with the authors' scripts, in valid/ and invalid/")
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
