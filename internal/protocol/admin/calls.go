package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"tappet/internal/observe/journal"
)

const defaultCalls, maxCalls = 50, 500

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

func addCallRoutes(api *http.ServeMux, plane Plane) {
	api.Handle("GET /v1/calls", answer(func(r *http.Request) (any, error) {
		limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(defaultCalls)))
		if err != nil || limit < 1 || limit > maxCalls {
			return nil, Invalid(fmt.Errorf("the limit is from 1 to %d calls", maxCalls))
		}
		return plane.Calls(r.Context(), r.URL.Query().Get("id"), limit), nil
	}))
	api.Handle("GET /v1/traffic", answer(func(r *http.Request) (any, error) { return plane.Traffic(r.Context()), nil }))
}

// Call returns the call with a request id, or none.
func (c *Client) Call(ctx context.Context, id string) (Calls, error) {
	return ask[Calls](ctx, c, http.MethodGet, "/v1/calls?id="+url.QueryEscape(id), nil)
}
