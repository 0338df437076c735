package pack

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"tappet/internal/project"
	"tappet/internal/spec"
)

// packedFolder is a function's source for one architecture, or why there is none.
type packedFolder struct {
	// arch is as the project states it, and key as the function's Source will.
	arch, key     string
	blobs         []Blob
	buildErr, err error
}

// packFolders builds, packs and sends each architecture in turn, since the next may replace its output.
func (p *packing) packFolders(
	ctx context.Context, name string, f spec.Function, sources project.Sources,
) iter.Seq[packedFolder] {
	each := func(yield func(packedFolder) bool) {
		for _, arch := range slices.Sorted(maps.Keys(sources.Folders)) {
			if !yield(p.packFolder(ctx, name, f, arch, sources)) {
				return
			}
		}
	}
	if p.Incremental && len(sources.Build) > 0 && len(sources.Folders) > 1 {
		return slices.Values(p.packIfStale(ctx, name, f, sources, each))
	}
	return each
}

func (p *packing) packFolder(
	ctx context.Context, name string, f spec.Function, arch string, sources project.Sources,
) packedFolder {
	root, err := resolveFolder(sources.Folders[arch].Absolute)
	if err != nil {
		return packedFolder{arch: arch, err: err}
	}
	listing, buildErr, err := p.buildAndList(ctx, root, arch, sources)
	if buildErr != nil || err != nil {
		return packedFolder{arch: arch, buildErr: buildErr, err: err}
	}
	key, err := archOf(root, arch, f)
	if err != nil {
		return packedFolder{arch: arch, err: err}
	}
	blobs, err := p.send(ctx, name, listing)
	return packedFolder{arch: arch, key: key, blobs: blobs, err: err}
}

// archOf returns the key for a folder. One that was to run anywhere runs only where its program can.
func archOf(root, stated string, f spec.Function) (string, error) {
	machine := builtFor(root, f)
	if machine == "" {
		return stated, nil
	}
	if _, err := (spec.Source{stated: ""}).For(machine); err != nil {
		return "", fmt.Errorf("it is listed for %s, but its program is built for %s", stated, machine)
	}
	return machine, nil
}

func (p *packing) buildAndList(
	ctx context.Context, root, arch string, sources project.Sources,
) (listing Listing, buildErr, listErr error) {
	b := build{command: sources.Build, root: root, arch: arch, output: p.Output}
	key := fmt.Sprintf("%q %q %q %q", root, arch, sources.Build, sources.RebuildOn)
	switch {
	case len(sources.Build) == 0:
	// Several architectures may share a folder, where each build replaces the last one's output.
	case len(sources.Folders) > 1 || !p.Incremental && !p.built[key]:
		p.built[key] = true
		if err := b.run(ctx); err != nil {
			return listing, err, nil
		}
	case p.Incremental:
		if p.builds[key] == nil {
			p.builds[key] = &inputs{roots: []string{root}, rebuildOn: sources.RebuildOn, warnings: p.Output}
		}
		return p.listWhenFresh(ctx, b, p.builds[key])
	}
	listing, listErr = ListSource(root, p.private)
	return listing, nil, listErr
}

// listWhenFresh builds again if a save came before the listing, since it would be packed with the old build's output.
func (p *packing) listWhenFresh(ctx context.Context, b build, in *inputs) (listing Listing, buildErr, listErr error) {
	// A folder that never rests is packed as it is, and its next change is built.
	const mostTries = 3
	for range mostTries {
		if err := p.runIfStale(ctx, in, b.run); err != nil {
			return listing, err, nil
		}
		listing, listErr = ListSource(b.root, p.private)
		if listErr != nil || !in.haveMissedASave(listing) {
			break
		}
	}
	return listing, nil, listErr
}

// runIfStale also tells the other builds what this one wrote.
func (p *packing) runIfStale(ctx context.Context, in *inputs, run func(context.Context) error) error {
	in.private = p.private
	err := in.runIfStale(ctx, run)
	for _, other := range p.builds {
		other.overlook(in)
	}
	for _, other := range p.rounds {
		other.overlook(in)
	}
	return err
}

// round is a function's builds for several architectures. They go stale together, and what they made is remembered,
// since a shared folder keeps only the last one's output.
type round struct {
	inputs
	// definition has all else on which packed depends.
	definition string
	packed     []packedFolder
}

func (p *packing) packIfStale(
	ctx context.Context, name string, f spec.Function, sources project.Sources, each iter.Seq[packedFolder],
) []packedFolder {
	arches := slices.Sorted(maps.Keys(sources.Folders))
	var roots []string
	for _, arch := range arches {
		// One that is missing is reported when it is packed.
		if root, err := resolveFolder(sources.Folders[arch].Absolute); err == nil {
			roots = append(roots, root)
		}
	}
	definition := fmt.Sprintf("%q %q %q %q %q %q", arches, roots, sources.Build, f.Image, f.Command, f.Args)
	r := p.rounds[name]
	if r == nil || r.definition != definition {
		r = &round{inputs: inputs{roots: slices.Compact(roots)}, definition: definition}
		p.rounds[name] = r
	}
	if !p.sendAgain(ctx, name, r.packed) {
		r.built = nil
	}
	// The round's failures are in what it packed.
	_ = p.runIfStale(ctx, &r.inputs, func(context.Context) error {
		r.packed = slices.Collect(each)
		return nil
	})
	return r.packed
}

// sendAgain fails if the store has dropped a blob whose files have changed since.
func (p *packing) sendAgain(ctx context.Context, name string, packed []packedFolder) bool {
	return !slices.ContainsFunc(packed, func(folder packedFolder) bool {
		return len(p.found) == 0 && folder.blobs != nil && p.Send(ctx, name, folder.blobs) != nil
	})
}
