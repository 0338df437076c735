package image

import (
	"errors"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// choose returns an index's first image for this machine.
// A layout's own index has no order of preference, and must have only one.
func choose(index v1.ImageIndex, onlyOne bool) (v1.Image, error) {
	var c choice
	switch err := c.search(index, 0); {
	case err != nil:
		return nil, Explain(err)
	case len(c.fitting) > 1 && onlyOne:
		return nil, fmt.Errorf("it holds %d images for %s: keep one in each layout", len(c.fitting), Native)
	case len(c.fitting) > 0:
		return c.fitting[0]()
	case len(c.others) > 0:
		return nil, wrongPlatform(c.others...)
	}
	return nil, errors.New("it holds no image")
}

type choice struct {
	fitting []func() (v1.Image, error)
	others  []string
	seen    map[v1.Hash]bool
}

func (c *choice) search(index v1.ImageIndex, depth int) error {
	const maxDepth = 4
	manifest, err := index.IndexManifest()
	if err != nil {
		return err
	}
	if c.seen == nil {
		c.seen = map[v1.Hash]bool{}
	}
	for _, entry := range manifest.Manifests {
		switch platform := entry.Platform; {
		case c.seen[entry.Digest]: // One image under two tags.
		case entry.MediaType.IsIndex() && depth < maxDepth:
			nested, err := index.ImageIndex(entry.Digest)
			if err != nil {
				return err
			}
			before := len(c.fitting)
			if err := c.search(nested, depth+1); err != nil {
				return err
			}
			c.fitting = c.fitting[:min(len(c.fitting), before+1)]
		case !entry.MediaType.IsImage(), platform != nil && platform.OS == "unknown": // An attestation.
		case platform == nil || CheckPlatform(platform.OS, platform.Architecture) == nil:
			c.fitting = append(c.fitting, func() (v1.Image, error) { return index.Image(entry.Digest) })
		default:
			c.others = append(c.others, platform.String())
		}
		c.seen[entry.Digest] = true
	}
	return nil
}
