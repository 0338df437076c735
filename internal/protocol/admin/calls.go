package admin

import (
	"context"
	"net/http"
	"net/url"

	"tappet/internal/observe/journal"
)

// Calls is recent calls, newest first, as far as the journals still have them.
type Calls struct {
	Calls []journal.Call `json:"calls"`
	// Silent names the workers that did not answer.
	Silent []string `json:"silent,omitempty"`
}

// Traffic is the calls of the last seconds.
type Traffic struct {
	journal.Traffic
	Silent []string `json:"silent,omitempty"`
}

// Call returns the call with a request id, or none.
func (c *Client) Call(ctx context.Context, id string) (Calls, error) {
	return ask[Calls](ctx, c, http.MethodGet, "/v1/calls?id="+url.QueryEscape(id), nil)
}
