package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"tappet/internal/util/filelock"
)

// ReleasedCommit is the last release. What it stored, and its roles, must work with this tree.
const ReleasedCommit = "1b1246a"

var buildReleased = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "tappet", "released-"+ReleasedCommit)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := filelock.AwaitExclusive(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	program := filepath.Join(dir, "tappet")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	const script = `git -c safe.directory="$1" -C "$1" archive --prefix=src/ "$2" > src.tar && tar -xf src.tar &&
		go -C src build -buildvcs=false -o ../built ./cmd/tappet && mv built tappet && rm -r src src.tar`
	build := exec.Command("sh", "-c", script, "sh", Root(), ReleasedCommit)
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build commit %s, which needs the git history: %w\n%s", ReleasedCommit, err, output)
	}
	return program, nil
})

// Released returns the "tappet" program of the last release. It is built from git once, into the user's cache.
func Released(t testing.TB) string {
	t.Helper()
	SkipIfShort(t)
	program, err := buildReleased()
	if err != nil {
		Missing(t, err.Error())
	}
	return program
}
