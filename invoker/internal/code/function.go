package code

import (
	"context"
	"runtime"

	"tappet/internal/spec"
)

// Machine is this one, as a source's keys name it.
const Machine = runtime.GOOS + "/" + runtime.GOARCH

// OpenSource is Open for a function's source. If it has none, the Path is empty.
func (s *Store) OpenSource(ctx context.Context, f spec.Function, patient bool) (Folder, error) {
	manifest, err := f.SourceOn(Machine)
	if manifest == "" {
		return Folder{Release: func() {}}, err
	}
	return s.Open(ctx, manifest, patient)
}

// Needs lists the manifests that a function's instances are made from on this machine.
func Needs(f spec.Function) (manifests []string) {
	if len(f.Source)+len(f.Ship) == 0 {
		return nil
	}
	source, _ := f.SourceOn(Machine)
	for _, manifest := range []string{source, f.Ship[spec.AnyArch]} {
		if manifest != "" {
			manifests = append(manifests, manifest)
		}
	}
	return manifests
}
