package pack

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"tappet/internal/project"
	"tappet/internal/source"
	"tappet/internal/spec"
)

// Packer packs projects. Set its exported fields first. It is not safe for concurrent use.
type Packer struct {
	// Output takes what builds print.
	Output io.Writer
	// Send takes each folder's blobs, before the next build can change their files. The last is the manifest.
	Send func(ctx context.Context, function string, packed []Blob) error
	// Incremental runs a build only if its files have changed since this Packer last did.
	Incremental bool

	builds map[string]*build
	// layers is by folder.
	layers map[string]layerCache
}

// Pack builds, packs and sends every source, and puts the digests in the project's functions.
// An error of Send is returned as it is. Any other is in the diagnostics.
func (p *Packer) Pack(ctx context.Context, loaded *project.Project) (found source.Diagnostics, err error) {
	if len(loaded.Sources) == 0 {
		return nil, nil
	}
	if p.builds == nil {
		p.builds = map[string]*build{}
		p.layers = map[string]layerCache{}
	}
	run := &packing{Packer: p, private: loaded.Private(), built: map[*build]bool{}}
	for _, name := range slices.Sorted(maps.Keys(loaded.Sources)) {
		f := loaded.Functions[name]
		run.function(ctx, name, &f, loaded.Sources[name])
		if run.err != nil {
			break
		}
		loaded.Functions[name] = f
	}
	return run.found, run.err
}

// packing is one call of Pack.
type packing struct {
	*Packer
	private []string
	// built has the builds that have run, for functions that share one.
	built map[*build]bool
	found source.Diagnostics
	err   error
}

func (p *packing) function(ctx context.Context, name string, f *spec.Function, sources project.Sources) {
	fail := func(pos source.Pos, what string, path project.Path, err error) {
		p.found.Errorf(pos, "", "function %q: the %s %s: %v", name, what, path.Written, err)
	}
	manifests := spec.Source{}
	for _, arch := range slices.Sorted(maps.Keys(sources.Folders)) {
		folder := sources.Folders[arch]
		root, err := resolveFolder(folder.Absolute)
		if err != nil {
			fail(folder.Pos, "source", folder, err)
			continue
		}
		listing, buildErr, err := p.buildAndList(ctx, root, arch, sources)
		if buildErr != nil {
			fail(sources.BuildPos, "source", folder, buildErr)
			continue
		}
		var key string
		if err == nil {
			key, err = archOf(root, arch, *f)
		}
		if err == nil {
			manifests[key], err = p.send(ctx, name, listing)
		}
		if err != nil {
			fail(folder.Pos, "source", folder, err)
		}
	}
	if len(manifests) > 0 {
		f.Source = manifests
	}
	if image := sources.Image; image != nil {
		listing, err := listImage(image.Absolute)
		if err == nil {
			f.Ship[spec.AnyArch], err = p.send(ctx, name, listing)
		}
		if err != nil {
			fail(image.Pos, "image", *image, err)
		}
	}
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

// buildAndList builds again if a save came between the two, since it would be packed with the old build's output.
func (p *packing) buildAndList(
	ctx context.Context, root, arch string, sources project.Sources,
) (listing Listing, buildErr, listErr error) {
	if len(sources.Build) == 0 {
		listing, listErr = ListSource(root, p.private)
		return listing, nil, listErr
	}
	b := p.buildOf(root, arch, sources)
	// A folder that never rests is packed as it is, and its next change is built.
	const mostTries = 3
	for range mostTries {
		if err := p.build(ctx, b, sources); err != nil {
			return listing, err, nil
		}
		listing, listErr = ListSource(root, p.private)
		if listErr != nil || !b.hasMissedASave(listing) {
			break
		}
	}
	return listing, nil, listErr
}

func (p *packing) buildOf(root, arch string, sources project.Sources) *build {
	key := fmt.Sprintf("%q %q %q %q", root, arch, sources.Build, sources.RebuildOn)
	b := p.builds[key]
	if b == nil {
		b = &build{command: sources.Build, rebuildOn: sources.RebuildOn, root: root, arch: arch, output: p.Output}
		p.builds[key] = b
	}
	b.private = p.private
	return b
}

func (p *packing) build(ctx context.Context, b *build, sources project.Sources) error {
	switch {
	case p.Incremental && len(sources.Folders) == 1:
		return b.runIfStale(ctx)
	// Several architectures may share a folder, where each build replaces the last one's output.
	case p.built[b] && len(sources.Folders) == 1:
		return nil
	}
	p.built[b] = true
	return b.run(ctx)
}

// send returns the manifest's digest. Once anything has failed, it only looks for more mistakes.
func (p *packing) send(ctx context.Context, name string, listing Listing) (string, error) {
	packed, cache, err := listing.pack(ctx, p.layers[listing.Root])
	p.layers[listing.Root] = cache
	if err != nil {
		return "", err
	}
	if p.err == nil && len(p.found) == 0 {
		p.err = p.Send(ctx, name, packed)
	}
	return packed[len(packed)-1].Digest, nil
}
