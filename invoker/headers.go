package invoker

import (
	"fmt"
	"net/http"

	"tappet/internal/protocol/wire"
)

var refererHeader = http.CanonicalHeaderKey(wire.RefererHeader)

// checkHeaders holds them to their limits, and restores what Envoy has removed. If they fail, it has answered.
func (c *call) checkHeaders() bool {
	if referer := c.r.Header[refererHeader]; referer != nil {
		c.r.Header["Referer"] = referer
		delete(c.r.Header, refererHeader)
	}
	count, size := 0, len(c.r.RequestURI)
	for name, values := range c.r.Header {
		for _, value := range values {
			count++
			size += len(name) + len(value)
		}
	}
	if count <= wire.MaxHeaders && size <= wire.MaxHeadersSize {
		return true
	}
	c.fail(wire.Failure{Code: wire.BadRequest.Code, Status: http.StatusRequestHeaderFieldsTooLarge},
		fmt.Sprintf("the request has %d headers in %d KiB, and may have %d in %d KiB",
			count, size>>10, wire.MaxHeaders, wire.MaxHeadersSize>>10))
	return false
}
