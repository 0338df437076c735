package spec

import (
	"maps"
	"slices"
	"strings"
)

// Revision names the function's revision in messages and headers.
func (f Function) Revision() string {
	if !f.Native() {
		return f.PlatformRevision()
	}
	return f.ID("").Revision
}

// PlatformRevision is the revision on a worker that stands for a platform. All that it knows of the code is its name.
func (f Function) PlatformRevision() string { return shortHash(f.Names) }

// SameRevision reports whether a call runs the same code under both definitions, on any worker.
func (f Function) SameRevision(other Function) bool {
	return f.SameInstances(other) && maps.Equal(f.Names, other.Names)
}

// Starts reports whether workers start the function's instances.
func (f Function) Starts() bool { return len(f.Command) > 0 || f.Image != "" }

// IsChecked reports whether a new revision must start once before it takes calls.
func (f Function) IsChecked() bool { return f.Starts() && !f.StopsFirst() }

// StopsFirst reports whether the instances that are being replaced must have ended before a new one starts.
func (f Function) StopsFirst() bool { return f.Rollout != nil && !f.Rollout.Check }

// Running returns f with the code of an earlier definition. Its placement, sizes and limits stay.
func (f Function) Running(earlier Function) Function {
	idempotent := f.Idempotent && earlier.Idempotent
	f.Runtime = earlier.Runtime
	f.Process = earlier.Process
	f.Forwarding = earlier.Forwarding
	f.Idempotent = idempotent
	f.Rolling = nil
	return f
}

// IsLocalImage reports whether the image is a file or a folder, and not a name in a registry.
func IsLocalImage(image string) bool {
	return strings.HasPrefix(image, LayoutPrefix) || strings.HasPrefix(image, ArchivePrefix)
}

// HasMovingImage reports whether its image is a tag in a registry, which may come to mean another build.
func (f Function) HasMovingImage() bool {
	return f.Image != "" && !IsLocalImage(f.Image) && !strings.Contains(f.Image, "@")
}

// FilledFrom returns a function from a project with what only an apply adds, taken from the stored one:
// the digests of its image and its code, and the state of its rollout.
func (f Function) FilledFrom(stored Function) Function {
	if f.HasMovingImage() && strings.HasPrefix(stored.Image, f.Image+"@") {
		f.Image = stored.Image
	}
	f.Source = f.Source.filledFrom(stored.Source)
	f.Ship = f.Ship.filledFrom(stored.Ship)
	f.Rolling = stored.Rolling
	return f
}

func (s Source) filledFrom(stored Source) Source {
	if len(stored) > 0 && slices.Contains(slices.Collect(maps.Values(s)), "") {
		return stored
	}
	return s
}

// AllNames lists what platforms call the function, in either revision of a rollout.
func (f Function) AllNames() []string {
	names := slices.Collect(maps.Values(f.Names))
	if f.Rolling != nil {
		names = append(names, f.Rolling.Previous.AllNames()...)
	}
	return names
}

// DirectNames are the Names for direct workers. With no invoker to split calls, they change when a rollout has ended.
func (f Function) DirectNames() map[string]string {
	if f.Rolling != nil {
		return f.Rolling.Previous.Names
	}
	return f.Names
}
