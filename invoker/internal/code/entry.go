package code

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// An entry of the cache holds the folder, and these files.
const (
	indexFile = "index.json"
	// unsyncedFile is there until all of the entry is on the disk. A call does not wait for that.
	// It holds the id of the boot in which the entry was written.
	unsyncedFile = "unsynced"
)

// folderOf has the folder alone in its parent, under the name that it has in a container.
func folderOf(entry string) string { return filepath.Join(entry, "files", spec.SourceDir) }

// index has the items of each layer, by its digest.
type index map[string][]item

// item is a file, a folder or a link, as it was unpacked.
type item struct {
	// Name is bytes, since JSON would change a string that is not UTF-8.
	Name   []byte `json:"name"`
	IsDir  bool   `json:"dir,omitempty"`
	Target []byte `json:"target,omitempty"`
	// Size and Modified show whether somebody has written to a file since.
	Size     int64 `json:"size,omitempty"`
	Modified int64 `json:"modified,omitempty"`
}

func (i item) describes(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() == i.Size && info.ModTime().UnixNano() == i.Modified
}

// readIndex returns nil if the entry has none that can be read.
func readIndex(entry string) (found index) {
	text, err := os.ReadFile(filepath.Join(entry, indexFile))
	if err != nil || json.Unmarshal(text, &found) != nil {
		return nil
	}
	return found
}

func (i index) write(entry string) error {
	text, err := json.Marshal(i)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(entry, indexFile), text, 0o600)
}

func isUnsynced(entry string) bool {
	_, err := os.Stat(filepath.Join(entry, unsyncedFile))
	return err == nil
}

// mayHaveLostFiles reports whether the machine went down before all of the entry was on the disk.
func mayHaveLostFiles(entry string) bool {
	writtenIn, err := os.ReadFile(filepath.Join(entry, unsyncedFile))
	return err == nil && (len(writtenIn) == 0 || !bytes.Equal(writtenIn, bootID()))
}

// syncSoon leaves the disk to the first start for a moment, unless the worker is stopping.
func syncSoon(ctx context.Context, entry string) {
	backoff.Sleep(ctx, time.Second)
	if syncFileSystem(entry) == nil {
		_ = os.Remove(filepath.Join(entry, unsyncedFile))
	}
}

func explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return errors.New("the disk of the worker's image cache is full")
	}
	return err
}
