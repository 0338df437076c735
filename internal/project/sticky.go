package project

import (
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/policy"
)

func readSticky(d *decoder, fn *function, field source.Field) {
	fn.Sticky = spec.ReadSticky(&d.Decoder, field)
	d.stickies = append(d.stickies, reference{fn.name, field.Key})
}

// warnOfIdleStickies warns about a sticky key that would do nothing. A function with no pin may be called with any tag.
func (d *decoder) warnOfIdleStickies(c *config) {
	const hint = `give a set or a list of workers "strategy: platform", or remove "sticky"`
	hashes := func(tag string) bool { return c.Script.ChoosesBy(tag, policy.Platform) }
	someTagHashes := len(d.stickies) > 0 && slices.ContainsFunc(c.Script.Tags(), hashes)
	for _, written := range d.stickies {
		pos, name := written.name.Pos, written.function
		switch f := c.Functions[name]; {
		case f.Sticky.IsZero() || len(f.Chain) > 0:
		case f.Tag == "" && !someTagHashes:
			d.Report.Warnf(pos, hint, "function %q: sticky does nothing, since no tag leaves a choice to platform", name)
		case c.Script.HasTag(f.Tag) && !hashes(f.Tag):
			d.Report.Warnf(pos, hint,
				"function %q: sticky does nothing, since its tag %q leaves no choice to platform", name, f.Tag)
		case holdsCredentials(f.Sticky.Header, c.Settings.Gateway):
			d.Report.Warnf(pos, "have callers send the key in another header",
				"function %q: the gateway removes an API key from %s, so sticky cannot go by it", name, f.Sticky)
		}
	}
}

func holdsCredentials(header string, gateway spec.Gateway) bool {
	return len(gateway.Keys) > 0 && (header == "x-api-key" || header == "authorization")
}
