package testbed

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"tappet/internal/util/filelock"
)

// Root is the module's folder. A test that asks for it may build from it, so its result is tied to every source file.
func Root() string {
	// Until the flags are parsed, go test does not record what is opened.
	if flag.Parsed() {
		trackSources.Do(func() { openFolders(root) })
	}
	return root
}

var trackSources sync.Once

// root is found before any test can leave its package's folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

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

// builds is by program, and withoutRace by the name of a test.
var builds, withoutRace sync.Map

// WithoutRaceDetector builds a test's programs without it.
// It is for a test of sheer volume, on paths that others cover.
func WithoutRaceDetector(t *testing.T) { withoutRace.Store(t.Name(), true) }

// Build compiles a main package, named from Root, and returns the program. It has the race detector if the test has.
// Every package's tests share it, in bin/test, and go build leaves it alone while it is up to date.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	SkipIfShort(t)
	_, optedOut := withoutRace.Load(topLevelName(t))
	p := program{pkg: pkg, race: raceEnabled() && !optedOut}
	once, _ := builds.LoadOrStore(p, sync.OnceValues(p.build))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

type program struct {
	pkg  string
	race bool
}

func (p program) build() (string, error) {
	race := fmt.Sprintf("race=%t", p.race)
	dir := filepath.Join(Root(), "bin", "test", strings.ReplaceAll(race, "=", "-"), p.pkg)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := filelock.AwaitExclusive(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, filepath.Base(p.pkg))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-"+race, "-o", path, "./"+p.pkg)
	cmd.Dir = Root()
	if p.race {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=1")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", p.pkg, err, output)
	}
	return path, nil
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Tappet returns the "tappet" program. With TAPPET_TEST_RELEASED set it is the last release's,
// which shows whether a test finds a bug of that release.
func Tappet(t testing.TB) string {
	if os.Getenv("TAPPET_TEST_RELEASED") != "" {
		return Released(t)
	}
	return Build(t, "cmd/tappet")
}
