package pack

import (
	"context"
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

	builds map[string]*inputs
	// rounds is by function.
	rounds map[string]*round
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
		p.builds = map[string]*inputs{}
		p.rounds = map[string]*round{}
		p.layers = map[string]layerCache{}
	}
	run := &packing{Packer: p, private: loaded.Private(), built: map[string]bool{}}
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
	built map[string]bool
	found source.Diagnostics
	err   error
}

func (p *packing) function(ctx context.Context, name string, f *spec.Function, sources project.Sources) {
	fail := func(pos source.Pos, what string, path project.Path, err error) {
		p.found.Errorf(pos, "", "function %q: the %s %s: %v", name, what, path.Written, err)
	}
	manifests := spec.Source{}
	for packed := range p.packFolders(ctx, name, *f, sources) {
		folder := sources.Folders[packed.arch]
		switch {
		case packed.buildErr != nil:
			fail(sources.BuildPos, "source", folder, packed.buildErr)
		case packed.err != nil:
			fail(folder.Pos, "source", folder, packed.err)
		default:
			manifests[packed.key] = manifestDigest(packed.blobs)
		}
	}
	if len(manifests) > 0 {
		f.Source = manifests
	}
	if image := sources.Image; image != nil {
		listing, err := listImage(image.Absolute)
		var packed []Blob
		if err == nil {
			packed, err = p.send(ctx, name, listing)
		}
		if err != nil {
			fail(image.Pos, "image", *image, err)
			return
		}
		f.Ship[spec.AnyArch] = manifestDigest(packed)
	}
}

// send packs the files, and sends their blobs. Once anything has failed, it only looks for more mistakes.
func (p *packing) send(ctx context.Context, name string, listing Listing) ([]Blob, error) {
	packed, cache, err := listing.pack(ctx, p.layers[listing.Root])
	p.layers[listing.Root] = cache
	if err != nil {
		return nil, err
	}
	if p.err == nil && len(p.found) == 0 {
		p.err = p.Send(ctx, name, packed)
	}
	return packed, nil
}

func manifestDigest(packed []Blob) string { return packed[len(packed)-1].Digest }
