package pack

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// inputs follows the files of a build, to run it again only when it must. It names files by their absolute paths.
type inputs struct {
	roots, rebuildOn []string
	private          []string
	warnings         io.Writer

	// built has the stamps at the last run that succeeded. outputs names the files that every run writes.
	built   map[string]string
	outputs map[string]bool
	// failure is that of the last run, and failedOn has the stamps of all files after it.
	failure  error
	failedOn map[string]string
	// wrote has what the last call of runIfStale has changed.
	wrote map[string]change
}

// change has a file's stamps.
type change struct{ before, after string }

// stamps are those of the files on which the build depends.
func (in *inputs) stamps() map[string]string {
	if len(in.rebuildOn) == 0 {
		return in.allStamps()
	}
	stamps := map[string]string{}
	for _, pattern := range in.rebuildOn {
		for _, path := range in.match(pattern) {
			if info, err := os.Stat(path); err == nil {
				stamps[path] = Entry{Name: path, Info: info}.Stamp()
			}
		}
	}
	return stamps
}

func (in *inputs) match(pattern string) (paths []string) {
	for _, root := range in.roots {
		// The project has checked the pattern.
		names, _ := fs.Glob(os.DirFS(root), filepath.Clean(pattern))
		for _, name := range names {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

// allStamps makes do with a part of a folder, since the build may yet mend what keeps it from being listed.
func (in *inputs) allStamps() map[string]string {
	listings := make([]Listing, len(in.roots))
	for i, root := range in.roots {
		listings[i], _ = ListSource(root, in.private)
	}
	return stampsOf(listings...)
}

func stampsOf(listings ...Listing) map[string]string {
	stamps := map[string]string{}
	for _, listing := range listings {
		for _, entry := range listing.Entries {
			stamps[filepath.Join(listing.Root, entry.Name)] = entry.Stamp()
		}
	}
	return stamps
}

func differing(a, b map[string]string) (paths []string) {
	for _, stamps := range []map[string]string{a, b} {
		for path := range stamps {
			if a[path] != b[path] {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// haveMissedASave reports whether the files have changed between runIfStale and a later listing.
func (in *inputs) haveMissedASave(listing Listing) bool {
	switch {
	case in.built == nil:
		return false
	case len(in.rebuildOn) > 0:
		return len(differing(in.built, in.stamps())) > 0
	default:
		return len(differing(in.built, stampsOf(listing))) > 0
	}
}

// runIfStale runs the build unless nothing has changed since it last did. One that failed is tried again after any
// change, but not for what it wrote itself.
func (in *inputs) runIfStale(ctx context.Context, run func(context.Context) error) error {
	in.wrote = map[string]change{}
	before := in.stamps()
	allBefore := before
	if in.failure != nil {
		if allBefore = in.allStamps(); len(differing(in.failedOn, allBefore)) == 0 {
			return in.failure
		}
	}
	if in.failure = in.refresh(ctx, run, before); in.failure != nil {
		in.failedOn = in.allStamps()
		for _, path := range differing(allBefore, in.failedOn) {
			in.wrote[path] = change{allBefore[path], in.failedOn[path]}
		}
		return in.failure
	}
	for path := range in.outputs {
		in.wrote[path] = change{before[path], in.built[path]}
	}
	return nil
}

// refresh runs the build if its files have changed.
//
// A file that changes during a run is the build's output, or an edit that it may have missed. A second run tells
// which: what changes again is an output.
func (in *inputs) refresh(ctx context.Context, run func(context.Context) error, before map[string]string) error {
	if in.built != nil && len(differing(in.built, before)) == 0 {
		return nil
	}
	in.built = nil
	if err := run(ctx); err != nil {
		return err
	}
	for _, pattern := range in.rebuildOn {
		if len(in.match(pattern)) == 0 {
			fmt.Fprintf(in.warnings, "warning: rebuild_on names %q, and %s has no such file\n", pattern, in.roots[0])
		}
	}
	after := in.stamps()
	if slices.ContainsFunc(differing(before, after), func(path string) bool { return !in.outputs[path] }) {
		if err := run(ctx); err != nil {
			return err
		}
		before, after = after, in.stamps()
		in.outputs = map[string]bool{}
		for _, path := range differing(before, after) {
			in.outputs[path] = true
		}
	}
	in.built = after
	return nil
}

// overlook takes what another build has just written for no edit, or two builds in one folder would set each other
// off for ever. A file that rebuild_on names does count.
func (in *inputs) overlook(other *inputs) {
	if !slices.ContainsFunc(in.roots, func(root string) bool { return slices.Contains(other.roots, root) }) {
		return
	}
	known := in.built
	if in.failure != nil {
		known = in.failedOn
	} else if known == nil || len(in.rebuildOn) > 0 {
		return
	}
	for path, written := range other.wrote {
		if known[path] == written.before {
			known[path] = written.after
		}
	}
}
