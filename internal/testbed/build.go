package testbed

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"tappet/internal/util/filelock"
)

// Root is the module's folder. A test that asks for it may build from it, so its result is tied to every source file.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	root := filepath.Join(filepath.Dir(file), "..", "..")
	// Until the flags are parsed, go test does not record what is opened.
	if flag.Parsed() {
		trackSources.Do(func() { openFolders(root) })
	}
	return root
}

var trackSources sync.Once

// openFolders keeps go test from giving a cached pass after the product has changed. It cannot see what a subprocess
// compiles, but it runs a test again if any file has changed in a folder that the test opened.
func openFolders(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		isOutput := path == filepath.Join(root, ".git") || path == filepath.Join(root, "bin")
		if err == nil && entry.IsDir() && isOutput {
			return filepath.SkipDir
		}
		return nil
	})
}

var builds sync.Map

// Build compiles a main package, named from Root, and returns the program. It has the race detector if the test has.
// Every package's tests share it, in bin/test, and go build leaves it alone while it is up to date.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	SkipIfShort(t)
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg) }))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build(pkg string) (string, error) {
	race := fmt.Sprintf("race=%t", raceEnabled())
	dir := filepath.Join(Root(), "bin", "test", strings.ReplaceAll(race, "=", "-"), pkg)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := filelock.AwaitExclusive(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-"+race, "-o", path, "./"+pkg)
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Tappet returns the "tappet" program.
func Tappet(t testing.TB) string { return Build(t, "cmd/tappet") }
