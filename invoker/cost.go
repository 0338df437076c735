package invoker

import (
	"fmt"
	"io"
	"math"
	"strings"

	"tappet/internal/protocol/wire"
	"tappet/internal/scheduling/costs"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/http2"
)

// overLatency says why the call's cost breaks its offer's max_latency, or returns "".
func (c *call) overLatency(body forward.Body) string {
	limit := c.admission.Offer.MaxLatency
	if limit == 0 {
		return ""
	}
	parts := costs.Call{Header: c.r.Header.Values}
	_, parts.Query, _ = strings.Cut(c.path, "?")
	if !body.IsStream() && body.Size() <= costs.MaxBody && c.view.costs.ReadsBody(c.function) {
		parts.Body, _ = io.ReadAll(body.Reader())
	}
	switch ms, known := c.view.costs.Cost(c.function, c.view.costs.Arguments(c.function, parts), c.inv.prober.Latencies()); {
	case !known:
		return "the call's cost is unknown, and its tag has a max_latency"
	case math.IsInf(ms, 1):
		return "a service that the call needs is unreachable"
	case ms > limit:
		return fmt.Sprintf("the call would cost %.4g ms, which is over max_latency %g", ms, limit)
	}
	return ""
}

// stillPermitted checks again what may have changed while the call waited for its slot or its instance.
func (c *call) stillPermitted(body forward.Body) (wire.Reason, string) {
	if proxy, canAsk := c.w.(http2.Asker); canAsk && !proxy.StillWanted(wire.PingTimeout) {
		return wire.Abandoned, ""
	}
	if len(c.admission.Offer.Affinity) > 0 && !c.inv.gate.AffinityHolds(&c.admission) {
		return wire.NoAffinity, ""
	}
	if why := c.overLatency(body); why != "" {
		return wire.OverLatency, why
	}
	return "", ""
}
