// Package binary finds a usable Envoy, and fetches one if need be.
package binary

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// Variable names the Envoy to use.
const Variable = "TAPPET_ENVOY"

// ErrMissing says that no Envoy is named, installed or cached.
var ErrMissing = errors.New("there is no envoy on the PATH")

// Older Envoys do not pass over an empty entry of a composite cluster.
const minMajor, minMinor = 1, 40

const howToGet = `run "tappet envoy fetch" and set ` + Variable + ` to the path that it prints, or install one from https://www.envoyproxy.io`

// Find returns the Envoy named by Variable, or on the PATH, or in the user's cache.
// Failing those it fetches one and says so on notes, unless notes is nil.
func Find(ctx context.Context, notes io.Writer) (string, error) {
	if named := os.Getenv(Variable); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s names %s, which cannot be run: %w", Variable, named, err)
		}
		return checked(ctx, path)
	}
	if path, err := exec.LookPath("envoy"); err == nil {
		return checked(ctx, path)
	}
	path, err := cachePath()
	if _, missing := os.Stat(path); err == nil && missing == nil {
		return checked(ctx, path)
	}
	if notes == nil {
		return "", fmt.Errorf("%w: %s", ErrMissing, howToGet)
	}
	return Fetch(ctx, notes)
}

var versionPattern = regexp.MustCompile(`version: \w*/(\d+)\.(\d+)\.`)

func checked(ctx context.Context, path string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, path, "--version").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("run %s --version: %w: %.300s", path, err, output)
	}
	match := versionPattern.FindSubmatch(output)
	if match == nil {
		return "", fmt.Errorf("%s is not Envoy, since its version is %.100q: %s", path, output, howToGet)
	}
	major, _ := strconv.Atoi(string(match[1]))
	minor, _ := strconv.Atoi(string(match[2]))
	if major < minMajor || major == minMajor && minor < minMinor {
		return "", fmt.Errorf("%s is Envoy %d.%d, and Tappet needs %d.%d or later: %s",
			path, major, minor, minMajor, minMinor, howToGet)
	}
	return filepath.Abs(path)
}
