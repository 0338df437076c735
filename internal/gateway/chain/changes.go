package chain

import (
	"context"
	"net/http"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/policy"
)

// sendThroughChanges sends a step, and sends it again if a newer release has pinned it or renamed its tag.
// Nothing has run after either refusal. The gateway never gives a step the default tag in place of another.
func (c *call) sendThroughChanges(
	ctx context.Context, function string, at position, in message, ours http.Header,
) (*http.Response, error) {
	tried := map[string]bool{}
	for tag := at.tag; ; {
		tried[tag] = true
		response, err := c.send(ctx, function, tag, in, ours)
		if err != nil {
			return nil, err
		}
		again := false
		switch response.Header.Get(wire.ErrorHeader) {
		case wire.TagConflict.Code:
			// With no tag, the step takes its new pin.
			tag = ""
			again = !tried[tag]
		case wire.UnknownTag.Code:
			tag, again = c.newerPin(ctx, at.pinnedBy, tried)
		}
		if !again {
			return response, nil
		}
		_ = response.Body.Close()
	}
}

// newerPin returns a tag, not yet tried, that a release since the chain's own pins the function to. Newer ones come
// first.
func (c *call) newerPin(ctx context.Context, function string, tried map[string]bool) (tag string, found bool) {
	if function == "" {
		return "", false
	}
	// Envoy may have heard of the change first.
	c.catalogOf(ctx, c.version+1)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.releases {
		definition, listed := r.catalog.Functions[function]
		if !listed {
			definition = r.catalog.Functions[spec.AnyFunction]
		}
		if pin := definition.Tag; r.version > c.version && pin != "" && pin != policy.DefaultTag && !tried[pin] {
			tag = pin
		}
	}
	return tag, tag != ""
}
