package project

import (
	"slices"

	"tappet/internal/spec"
)

// usedTags returns a test of whether a call can have a tag.
// A function that is not pinned takes any that the gateway permits.
func (p *Project) usedTags() func(tag string) bool {
	pinned := map[string]bool{}
	open := false
	for _, f := range p.Functions {
		pinned[f.Tag] = true
		open = open || f.Tag == ""
	}
	for _, grant := range p.Settings.Projects {
		for _, tag := range grant.Tags {
			pinned[tag] = true
		}
	}
	gateway := p.Settings.Gateway
	return func(tag string) bool {
		return pinned[tag] || open && (len(gateway.Keys) == 0 || gateway.JWT != nil ||
			slices.ContainsFunc(gateway.Keys, func(k spec.Key) bool { return len(k.Tags) == 0 || slices.Contains(k.Tags, tag) }))
	}
}
