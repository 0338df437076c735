package pack

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tappet/internal/spec"
	"tappet/internal/util/child"
)

// build is a function's build in one folder.
type build struct {
	command, rebuildOn []string
	root, arch         string
	private            []string
	output             io.Writer

	// inputs are the stamps at the last run that succeeded. outputs names the files that every run writes.
	inputs  map[string]string
	outputs map[string]bool
	// failure is that of the last run, and failedOn has the stamps of all files after it.
	failure  error
	failedOn map[string]string
}

func (b *build) run(ctx context.Context) error {
	cmd := exec.Command(b.command[0], b.command[1:]...)
	cmd.Dir = b.root
	cmd.Stdout = b.output
	cmd.Stderr = b.output
	if b.arch != spec.AnyArch {
		system, arch, hasSystem := strings.Cut(b.arch, "/")
		if !hasSystem {
			system, arch = "linux", system
		}
		cmd.Env = append(cmd.Environ(), "TAPPET_ARCH="+arch, "GOOS="+system, "GOARCH="+arch)
	}
	process, err := child.Start(cmd)
	if err != nil {
		return fmt.Errorf("the build did not start: %w", err)
	}
	select {
	case <-process.Done():
	case <-ctx.Done():
		process.Stop(0)
		return ctx.Err()
	}
	if process.ExitCode() != 0 {
		return fmt.Errorf("the build failed: %s ended with %s", b.command[0], process.Outcome())
	}
	return nil
}

// stamps are those of the files on which the build depends.
func (b *build) stamps() map[string]string {
	if len(b.rebuildOn) == 0 {
		return b.allStamps()
	}
	stamps := map[string]string{}
	for _, pattern := range b.rebuildOn {
		for _, name := range b.match(pattern) {
			if info, err := os.Stat(filepath.Join(b.root, name)); err == nil {
				stamps[name] = Entry{Name: name, Info: info}.Stamp()
			}
		}
	}
	return stamps
}

func (b *build) match(pattern string) []string {
	// The project has checked the pattern.
	names, _ := fs.Glob(os.DirFS(b.root), filepath.Clean(pattern))
	return names
}

// allStamps makes do with a part of the folder, since the build may yet mend what keeps it from being listed.
func (b *build) allStamps() map[string]string {
	listing, _ := ListSource(b.root, b.private)
	return stampsOf(listing)
}

func stampsOf(listing Listing) map[string]string {
	stamps := map[string]string{}
	for _, entry := range listing.Entries {
		stamps[entry.Name] = entry.Stamp()
	}
	return stamps
}

func differing(a, b map[string]string) (names []string) {
	for _, stamps := range []map[string]string{a, b} {
		for name := range stamps {
			if a[name] != b[name] {
				names = append(names, name)
			}
		}
	}
	return names
}

// hasMissedASave reports whether the inputs have changed between runIfStale and a later listing.
func (b *build) hasMissedASave(listing Listing) bool {
	switch {
	case b.inputs == nil:
		return false
	case len(b.rebuildOn) > 0:
		return len(differing(b.inputs, b.stamps())) > 0
	default:
		return len(differing(b.inputs, stampsOf(listing))) > 0
	}
}

// runIfStale runs the build unless nothing has changed since it last did. One that failed is tried again after any
// change, but not for what it wrote itself.
func (b *build) runIfStale(ctx context.Context) error {
	if b.failure != nil && len(differing(b.failedOn, b.allStamps())) == 0 {
		return b.failure
	}
	if b.failure = b.refresh(ctx); b.failure != nil {
		b.failedOn = b.allStamps()
	}
	return b.failure
}

// refresh runs the build if its inputs have changed.
//
// A file that changes during a run is the build's output, or an edit that it may have missed. A second run tells
// which: what changes again is an output.
func (b *build) refresh(ctx context.Context) error {
	before := b.stamps()
	if b.inputs != nil && len(differing(b.inputs, before)) == 0 {
		return nil
	}
	b.inputs = nil
	if err := b.run(ctx); err != nil {
		return err
	}
	for _, pattern := range b.rebuildOn {
		if len(b.match(pattern)) == 0 {
			fmt.Fprintf(b.output, "warning: rebuild_on names %q, and %s has no such file\n", pattern, b.root)
		}
	}
	after := b.stamps()
	if slices.ContainsFunc(differing(before, after), func(name string) bool { return !b.outputs[name] }) {
		if err := b.run(ctx); err != nil {
			return err
		}
		before, after = after, b.stamps()
		b.outputs = map[string]bool{}
		for _, name := range differing(before, after) {
			b.outputs[name] = true
		}
	}
	b.inputs = after
	return nil
}
