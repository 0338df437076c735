package admin

import (
	"context"
	"io"
	"net/http"

	"tappet/internal/store"
)

// Digests names blobs of code.
type Digests struct {
	Digests []string `json:"digests"`
}

// LackingCode returns those of the blobs that the control plane does not have.
func (c *Client) LackingCode(ctx context.Context, digests []string) ([]string, error) {
	lacking, err := ask[Digests](ctx, c, http.MethodPost, "/v1/code/lacking", Digests{digests})
	return lacking.Digests, err
}

// PutCode uploads a blob.
func (c *Client) PutCode(ctx context.Context, digest string, content io.Reader) error {
	response, err := c.send(ctx, http.MethodPut, "/v1/code/"+digest, "application/octet-stream", content)
	if err != nil {
		return err
	}
	// Reading it all keeps the connection for the next.
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Body.Close()
}

// OpenCode downloads one of a manifest's blobs, or the manifest itself.
func (c *Client) OpenCode(ctx context.Context, manifest, digest string) (io.ReadCloser, error) {
	response, err := c.open(ctx, http.MethodGet, "/v1/code/"+digest+"?manifest="+manifest, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// RestoreNote is the note of a restore. It takes the version.
const RestoreNote = "restore of version %d"

// Restore asks for a backup's newest release and its marks. Like an Apply, it is sent again after a PendingError.
type Restore struct {
	Release store.Release `json:"release"`
	Marks   store.Marks   `json:"marks"`
	Author  string        `json:"author"`
	// Replace allows it although the store has a release.
	Replace bool `json:"replace,omitempty"`
}

// Restore stores the release as a new version, above its own.
func (c *Client) Restore(ctx context.Context, request Restore) (store.Entry, error) {
	return ask[store.Entry](ctx, c, http.MethodPost, "/v1/restores", request)
}

// Backfill adds a release to the end of the history without serving it, and reports whether there was a place for it.
func (c *Client) Backfill(ctx context.Context, release store.Release) (bool, error) {
	return ask[bool](ctx, c, http.MethodPost, "/v1/restores/history", release)
}
