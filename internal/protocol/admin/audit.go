package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"tappet/internal/observe/audit"
)

// Audit says where calls ran.
func (c *Client) Audit(ctx context.Context, query audit.Query) (audit.Report, error) {
	return ask[audit.Report](ctx, c, http.MethodPost, "/v1/audit", query)
}

// Actions returns what every control plane has logged from a time on.
func (c *Client) Actions(ctx context.Context, since time.Time) (audit.ActionLog, error) {
	return ask[audit.ActionLog](
		ctx,
		c,
		http.MethodGet,
		"/v1/actions?since="+url.QueryEscape(since.Format(time.RFC3339)),
		nil,
	)
}
