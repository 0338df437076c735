// Package lastgood keeps a control plane's last good state on disk, so that it can start while Consul is unreachable.
package lastgood

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"tappet/discovery"
	"tappet/internal/store"
	"tappet/internal/util/atomicfile"
)

// State is the content of the file.
type State struct {
	Stored   store.State                   `json:"state"`
	Topology discovery.Topology            `json:"topology"`
	Services map[string]discovery.Topology `json:"services,omitempty"`
}

// File is not safe for concurrent use.
type File struct {
	// AtStart is what the file held when it was opened. It does not change.
	AtStart State

	path    string
	written State
	encoder store.ReleaseEncoder
}

// Open reads the file, if there is one.
func Open(path string) (*File, error) {
	f := &File{path: path}
	err := store.ReadFile(path, &f.AtStart)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the last good state in %s: %w (to start without it, move the file away)", path, err)
	}
	f.written = f.AtStart
	return f, nil
}

// Holds reports whether the release is the one on disk.
func (f *File) Holds(release *store.Release) bool {
	held := f.written.Stored.Release
	if held == nil || release == nil {
		return held == release
	}
	return held.Version == release.Version && held.Time.Equal(release.Time)
}

// Write replaces the file and syncs it, unless nothing has changed.
func (f *File) Write(next State) error {
	if reflect.DeepEqual(next, f.written) {
		return nil
	}
	data, err := f.encoder.Encode(next.Stored.Release, func(release *store.Release) any {
		state := next
		state.Stored.Release = release
		return state
	})
	if err == nil {
		err = atomicfile.Write(f.path, data, 0o600)
	}
	if err == nil {
		f.written = next
	}
	return err
}
