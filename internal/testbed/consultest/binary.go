// Package consultest runs real Consul agents for tests, on loopback.
package consultest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"tappet/internal/util/filelock"
)

// Binary returns the path of Consul: TAPPET_CONSUL, the one on the PATH, or one installed from conda-forge into
// the user's cache. If there is none, the test is skipped, or fails when CI is set.
func Binary(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs Consul, which -short leaves out")
	}
	if named := os.Getenv("TAPPET_CONSUL"); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			t.Fatalf("TAPPET_CONSUL: %v", err)
		}
		return path
	}
	path, err := find()
	switch {
	case err != nil && os.Getenv("CI") != "":
		t.Fatalf("this test needs Consul: %v", err)
	case err != nil:
		t.Skipf("this test needs Consul, on the PATH or named by TAPPET_CONSUL: %v", err)
	}
	return path
}

// Prefetch installs Consul if need be, for tests that are about to leave the machine's network.
// Binary reports a failure.
func Prefetch() {
	if os.Getenv("TAPPET_CONSUL") == "" {
		_, _ = find()
	}
}

var find = sync.OnceValues(func() (string, error) {
	if path, err := exec.LookPath("consul"); err == nil {
		return path, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return install(filepath.Join(cache, "tappet", "consul"))
})

// install does nothing if Consul is in dir already. The lock is for the test binaries of other packages.
func install(dir string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock, err := filelock.AwaitExclusive(filepath.Dir(dir))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "bin", "consul")
	if exec.Command(path, "version").Run() == nil {
		return path, nil
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return "", errors.New("there is no micromamba to install it with")
	}
	// An interrupted installation leaves a folder that micromamba refuses.
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if output, err := exec.Command(
		micromamba,
		"create",
		"-y",
		"-q",
		"-p",
		dir,
		"--override-channels",
		"-c",
		"conda-forge",
		"consul",
	).CombinedOutput(); err != nil {
		return "", fmt.Errorf("install it with micromamba: %w\n%s", err, output)
	}
	return path, nil
}
