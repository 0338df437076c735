package testbed

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"tappet/internal/util/filelock"
)

// Cached returns a folder in the user's cache that fill has filled. That is done once for each recipe.
func Cached(t testing.TB, name, recipe string, fill func(dir string)) string {
	cache, err := os.UserCacheDir()
	Must(t, err)
	outer := filepath.Join(cache, "tappet", fmt.Sprintf("%s-%.6x", name, sha256.Sum256([]byte(recipe))))
	Must(t, os.MkdirAll(outer, 0o755))
	lock, err := filelock.AwaitExclusive(outer)
	Must(t, err)
	defer lock.Close()
	whole, partial := filepath.Join(outer, "whole"), filepath.Join(outer, "partial")
	if _, err := os.Stat(whole); err != nil {
		Must(t, os.RemoveAll(partial))
		Must(t, os.Mkdir(partial, 0o755))
		fill(partial)
		Must(t, os.Rename(partial, whole))
	}
	return whole
}
