package invoker

import (
	"net/http"
	"strings"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

var (
	prefixHeader          = http.CanonicalHeaderKey(wire.PrefixHeader)
	outerPrefixHeader     = http.CanonicalHeaderKey(wire.OuterPrefixHeader)
	forwardedPrefixHeader = http.CanonicalHeaderKey(wire.ForwardedPrefixHeader)
)

// splitPrefix divides what the caller asked for into the part that the function sees, and the part before it.
func (c *call) splitPrefix(target, name string, definition *spec.Function) {
	c.prefix = wire.Prefix(c.header(prefixHeader), name)
	c.path = target[len(wire.FunctionPrefix)+len(name):]
	if definition.Prefix == spec.PrefixKeep {
		c.path = c.prefix + c.path
		c.prefix = ""
	}
	if !strings.HasPrefix(c.path, "/") {
		c.path = "/" + c.path
	}
	c.prefix = c.header(outerPrefixHeader) + c.prefix
}

func (c *call) tellPrefix(outgoing *forward.Call) {
	delete(c.r.Header, forwardedPrefixHeader)
	if c.prefix != "" {
		c.r.Header[forwardedPrefixHeader] = []string{c.prefix}
	}
	if c.lease.Definition.Prefix == spec.PrefixRewrite {
		outgoing.Prefix = &c.prefix
	}
}
