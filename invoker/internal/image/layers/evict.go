package layers

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"tappet/internal/util/filelock"
)

// allowance is the room of a layer that is being unpacked. It evicts others only as it grows.
type allowance struct {
	cache          Cache
	spent, granted int64
}

func (a *allowance) spend(bytes int64) error {
	// An entry that can never fit evicts nothing.
	if bytes <= a.cache.Limit-a.spent {
		a.spent += bytes
		if a.spent > a.granted {
			a.granted = a.cache.Trim(a.spent)
		}
		if a.spent <= a.granted {
			return nil
		}
	}
	return fmt.Errorf("it does not fit in the image cache's %s beside the images in use: raise --image-cache-size",
		humanize.IBytes(uint64(a.cache.Limit)))
}

type cached struct {
	dir  string
	size int64
	used time.Time
}

// Trim evicts the layers that have been out of use longest, until need bytes are free, and returns how many are.
func (c Cache) Trim(need int64) (free int64) {
	entries, _ := os.ReadDir(c.Dir)
	var all []cached
	free = c.Limit
	for _, entry := range entries {
		layer := cached{dir: filepath.Join(c.Dir, entry.Name())}
		var info fs.FileInfo
		text, err := os.ReadFile(filepath.Join(layer.dir, sizeFile))
		if err == nil {
			info, err = os.Stat(filepath.Join(layer.dir, sizeFile))
		}
		if err != nil {
			evict(layer.dir, false)
			continue
		}
		layer.size, _ = strconv.ParseInt(string(text), 10, 64)
		layer.used = info.ModTime()
		all = append(all, layer)
		free -= layer.size
	}
	slices.SortFunc(all, func(a, b cached) int { return a.used.Compare(b.used) })
	for _, layer := range all {
		if free < need && evict(layer.dir, true) {
			free += layer.size
		}
	}
	return free
}

// evict removes a layer that nobody holds: a whole one, or else only what a dead process left unfinished.
func evict(dir string, whole bool) bool {
	lock, err := filelock.Exclusive(dir)
	if err != nil {
		return false
	}
	defer lock.Close()
	if !whole && touch(dir) {
		return false
	}
	// The size file goes first, so that a crash cannot leave half a layer that looks whole.
	_ = os.Remove(filepath.Join(dir, sizeFile))
	_ = lock.Sync()
	return os.RemoveAll(dir) == nil
}
