package admin

import (
	"context"
	"net/http"
	"net/url"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/queued"
)

// CallsQuery asks for up to Limit calls: those with a request id, or with none any.
type CallsQuery struct {
	ID    string
	Limit int
	// UnderWay leaves out the calls that have ended.
	UnderWay bool
}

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

// Call returns the calls with a request id.
func (c *Client) Call(ctx context.Context, id string) (Calls, error) {
	return ask[Calls](ctx, c, http.MethodGet, "/v1/calls?id="+url.QueryEscape(id), nil)
}

// Queued lists asynchronous calls, or takes the query's action on one.
func (c *Client) Queued(ctx context.Context, query queued.Query) (queued.Answer, error) {
	path := "/v1/queued/" + url.PathEscape(query.ID)
	switch query.Action {
	case "":
		return ask[queued.Answer](ctx, c, http.MethodPost, "/v1/queued", query)
	case queued.Purge:
		return ask[queued.Answer](ctx, c, http.MethodPost, "/v1/queued/purge", query)
	case queued.Show:
		return ask[queued.Answer](ctx, c, http.MethodGet, path, nil)
	case queued.Result:
		return ask[queued.Answer](ctx, c, http.MethodGet, path+"/result", nil)
	default:
		return ask[queued.Answer](ctx, c, http.MethodPost, path+"/"+string(query.Action), nil)
	}
}
