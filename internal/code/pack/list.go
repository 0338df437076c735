// Package pack turns a project's sources into blobs, on the author's machine: it builds, lists and packs each folder.
package pack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"tappet/internal/code/blobs"
)

// Entry is a file, a folder or a link.
type Entry struct {
	// Name is its path in the source, with slashes.
	Name string
	Info fs.FileInfo
	// Target is set for a link.
	Target string
}

// Stamp differs whenever the entry's content may.
func (e Entry) Stamp() string {
	if e.Info.IsDir() {
		return e.Name + "/"
	}
	return fmt.Sprintf("%s\x00%s\x00%o %d %d", e.Name, e.Target, e.Info.Mode(), e.Info.Size(), e.Info.ModTime().UnixNano())
}

// Listing is what would be shipped of a folder.
type Listing struct {
	// Root has no symlink in it.
	Root string
	// Entries are in an order that depends only on their names.
	Entries []Entry
}

// resolveFolder returns the path of a folder without symlinks, or says why it is none.
func resolveFolder(folder string) (string, error) {
	root, err := filepath.EvalSymlinks(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("there is no such folder")
	} else if err != nil {
		return "", err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", errors.Join(errors.New("it is not a folder"), err)
	}
	return root, nil
}

// ListSource lists a folder without what its .tappetignore names, and without the private paths.
func ListSource(folder string, private []string) (Listing, error) {
	root, err := resolveFolder(folder)
	if err != nil {
		return Listing{}, err
	}
	ignored, err := readIgnore(root)
	if err != nil {
		return Listing{}, err
	}
	return list(root, func(name string, isDir bool) bool {
		return ignored.Match(strings.Split(name, "/"), isDir) || slices.Contains(private, filepath.Join(root, name))
	})
}

// listImage lists a layout's folder, or an archive as a folder with that one file.
func listImage(image string) (Listing, error) {
	root, err := filepath.EvalSymlinks(image)
	if errors.Is(err, fs.ErrNotExist) {
		return Listing{}, errors.New("it does not exist on this machine")
	} else if err != nil {
		return Listing{}, err
	}
	if _, err := resolveFolder(root); err == nil {
		return list(root, func(string, bool) bool { return false })
	}
	dir, file := filepath.Split(root)
	return list(filepath.Clean(dir), func(name string, _ bool) bool { return name != file })
}

func list(root string, leftOut func(name string, isDir bool) bool) (Listing, error) {
	listing := Listing{Root: root}
	var size int64
	var visit func(dir string) error
	visit = func(dir string) error {
		children, err := os.ReadDir(filepath.Join(root, dir))
		if err != nil {
			return err
		}
		for _, child := range children {
			name := path.Join(dir, child.Name())
			if leftOut(name, child.IsDir()) {
				continue
			}
			entry, err := describe(root, name, child)
			if errors.Is(err, fs.ErrNotExist) {
				// An editor's scratch file has come and gone.
				continue
			} else if err != nil {
				return err
			}
			listing.Entries = append(listing.Entries, entry)
			size += entry.size()
			if err := checkLimits(len(listing.Entries), size); err != nil {
				return err
			}
			if child.IsDir() {
				if err := visit(name); err != nil {
					return err
				}
			}
		}
		return nil
	}
	err := visit(".")
	if err == nil && len(listing.Entries) == 0 {
		err = errors.New("it has no file to ship")
	}
	return listing, err
}

const leaveOut = "leave some out with a " + IgnoreFile

func checkLimits(files int, size int64) error {
	switch {
	case files > blobs.MaxFiles:
		return fmt.Errorf("it has over %s files and folders: %s", humanize.Comma(blobs.MaxFiles), leaveOut)
	case size > blobs.MaxSize:
		return fmt.Errorf("its files take over %s: %s", humanize.IBytes(blobs.MaxSize), leaveOut)
	}
	return nil
}

func (e Entry) size() int64 {
	if !e.Info.Mode().IsRegular() {
		return 0
	}
	return e.Info.Size()
}

func describe(root, name string, child fs.DirEntry) (entry Entry, err error) {
	entry.Name = name
	if entry.Info, err = child.Info(); err != nil {
		return entry, err
	}
	switch mode := entry.Info.Mode(); {
	case mode.IsRegular() || mode.IsDir():
		return entry, nil
	case mode&fs.ModeSymlink == 0:
		return entry, fmt.Errorf("%q is a socket, a pipe or a device: name it in %s", name, IgnoreFile)
	}
	if entry.Target, err = os.Readlink(filepath.Join(root, name)); err != nil {
		return entry, err
	}
	if leadsOut(root, entry) {
		return entry, fmt.Errorf("the link %q leads out of the source, to %q: copy what it leads to, or name it in %s",
			name, entry.Target, IgnoreFile)
	}
	return entry, nil
}

// leadsOut is true of every absolute link, since the folder has another path on a worker.
func leadsOut(root string, link Entry) bool {
	if filepath.IsAbs(link.Target) || !filepath.IsLocal(path.Join(path.Dir(link.Name), link.Target)) {
		return true
	}
	// Its way may lead through other links. One that dangles is shipped as it is.
	end, err := filepath.EvalSymlinks(filepath.Join(root, link.Name))
	if err != nil {
		return false
	}
	within, err := filepath.Rel(root, end)
	return err != nil || !filepath.IsLocal(within)
}
