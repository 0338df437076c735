package testbed

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// FromCondaForge returns a program from the package of the same name, which micromamba installs once into the user's
// cache. The installation is moved, so the program must not depend on its prefix.
func FromCondaForge(t testing.TB, program, version string) string {
	t.Helper()
	wanted := program + "=" + version
	dir := Cached(t, program, wanted, func(dir string) {
		RunWithin(t, 5*Patience, exec.Command(Need(t, "micromamba"), "create", "-y", "-q",
			"-p", filepath.Join(dir, "env"), "--override-channels", "-c", "conda-forge", wanted)).Must(t)
	})
	return filepath.Join(dir, "env", "bin", program)
}
