package invoker

import (
	"context"
	"errors"
	"net/http"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/invoker/internal/forward"
	"tappet/invoker/internal/runtime/platform"
)

// serveActivation answers a gateway that is looking for one of OpenWhisk's. That is no call, and needs no slot.
func (c *call) serveActivation() {
	c.discardBody()
	ctx, cancel := context.WithTimeout(c.r.Context(), 10*time.Second)
	defer cancel()
	var found []byte
	if c.view.front != nil {
		found = c.view.front.Activation(ctx, c.header(activationHeader))
	}
	if found == nil {
		c.w.Header().Set(wire.RefusedHeader, string(wire.NoFunction))
		c.w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	c.writeJSON(http.StatusOK, found)
}

// followActivation finishes a call for which OpenWhisk has stopped waiting. The call keeps its slot until then.
func (c *call) followActivation(deadline time.Time) forward.Result {
	id := *c.activation
	c.activation = nil
	ctx, cancel := context.WithDeadline(c.r.Context(), deadline)
	defer cancel()
	status, body, err := c.view.front.Follow(ctx, id)
	result := forward.Result{Status: status}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		result.Err = forward.ErrTimeout
	case err != nil:
		result.Err = forward.ErrHungUp
	case c.worthRepeating(status):
		c.refusal = wire.Failed
	}
	c.done(result)
	if c.refusal == "" {
		c.w.Header().Set(platform.ActivationHeader, id)
	}
	if c.refusal == "" && err == nil {
		c.writeJSON(status, body)
	}
	return result
}

func (c *call) writeJSON(status int, body []byte) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body)
}
