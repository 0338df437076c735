package chain

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"tappet/internal/protocol/wire"
)

// noPins stands for an empty hash, since routes take an empty header for none.
const noPins = "none"

// sendThroughChanges sends a step, and sends it again if a newer release pins it, or a chain around it, otherwise.
// Nothing has run after either refusal. The gateway never gives a step the default tag in place of another.
func (c *call) sendThroughChanges(
	ctx context.Context, function string, at position, in message, ours http.Header,
) (*http.Response, error) {
	pins := c.pins.Load()
	for tag := c.tagUnder(pins, at); ; {
		ours.Set(wire.PinsHeader, cmp.Or(pins.pinsHash, noPins))
		response, err := c.send(ctx, function, tag, in, ours)
		if err != nil || response.Header.Get(wire.ErrorHeader) != wire.TagConflict.Code {
			return response, err
		}
		switch version := response.Header.Get(wire.VersionHeader); {
		case version != "":
			held := c.releaseOf(ctx, wire.Number(version))
			if held.pinsHash == pins.pinsHash {
				return response, nil
			}
			pins = held
			c.pins.Store(pins)
			tag = c.tagUnder(pins, at)
		case tag != "":
			// With no tag, the step takes its own new pin.
			tag = ""
		default:
			return response, nil
		}
		_ = response.Body.Close()
	}
}

// tagUnder is the innermost pin that a release gives the step or its chains. A function that has been removed keeps
// its pin, and with no pin left the step keeps the tag that it had.
func (c *call) tagUnder(r *release, at position) string {
	if r.catalog == c.catalog {
		return at.tag
	}
	for _, name := range slices.Backward(at.within) {
		definition, listed := r.catalog.Functions[name]
		if !listed {
			definition = c.definitionOf(name)
		}
		if definition.Tag != "" {
			return definition.Tag
		}
	}
	return at.tag
}
