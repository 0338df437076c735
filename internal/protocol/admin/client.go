package admin

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"

	"tappet/internal/observe/logs"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Client talks to one control plane's API.
type Client struct {
	base  string
	token Token
	http  *http.Client
}

// NewClient takes HOST:PORT or a URL. With security, HOST:PORT means HTTPS.
func NewClient(address string, token Token, security *tls.Config) *Client {
	switch {
	case strings.Contains(address, "://"):
	case security != nil:
		address = "https://" + address
	default:
		address = "http://" + address
	}
	return &Client{strings.TrimSuffix(address, "/"), token, &http.Client{Transport: &http.Transport{
		Proxy:           http.ProxyFromEnvironment,
		TLSClientConfig: security, DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		MaxIdleConnsPerHost: 8,
		TLSHandshakeTimeout: 5 * time.Second, ResponseHeaderTimeout: RequestTimeout + 5*time.Second,
	}}}
}

// Host is the control plane's host name or address.
func (c *Client) Host() string {
	base, err := url.Parse(c.base)
	if err != nil {
		return ""
	}
	return base.Hostname()
}

func (c *Client) open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var text []byte
	if body != nil {
		var err error
		if text, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	return c.send(ctx, method, path, "application/json", bytes.NewReader(text))
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, fmt.Errorf("the admin address: %w", err)
	}
	request.Header.Set("Content-Type", contentType)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+string(c.token))
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from a control plane at %s: %w", c.base, errors.Unwrap(err))
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	var failure wire.ErrorBody
	if json.Unmarshal(text, &failure) != nil || failure.Message == "" {
		if response.StatusCode == http.StatusNotFound {
			return nil, fmt.Errorf("%s answered %s: it is not a control plane's admin address, or one that is too old for this",
				c.base, response.Status)
		}
		return nil, fmt.Errorf("%s answered %s: %.200q", c.base, response.Status, bytes.TrimSpace(text))
	}
	switch failure.Error {
	case PendingCode:
		return nil, PendingError(failure.Message)
	case HazardCode:
		return nil, HazardError(failure.Message)
	}
	return nil, errors.New(failure.Message)
}

func ask[Out any](ctx context.Context, c *Client, method, path string, body any) (out Out, err error) {
	response, err := c.open(ctx, method, path, body)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&out); err != nil {
		return out, fmt.Errorf("%s is not a control plane's admin address: %w", c.base, err)
	}
	return out, nil
}

// Status describes the system.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return ask[Status](ctx, c, http.MethodGet, "/v1/status", nil)
}

// AwaitVersion returns the status once the version is served or rejected, or the last one after timeout.
func (c *Client) AwaitVersion(ctx context.Context, version int64, timeout time.Duration) (Status, error) {
	for deadline := time.Now().Add(timeout); ; {
		status, err := ask[Status](ctx, c, http.MethodGet, "/v1/status?await="+strconv.FormatInt(version, 10), nil)
		if err != nil || status.InEffect(version) || time.Now().After(deadline) {
			return status, err
		}
	}
}

// Apply stores a release.
func (c *Client) Apply(ctx context.Context, request Apply) (store.Entry, error) {
	query := url.Values{}
	if request.Attempt != "" {
		query.Set("attempt", request.Attempt)
	}
	if request.SkipCheck {
		query.Set("check", "false")
	}
	if request.AskFirst {
		query.Set("ask", "true")
	}
	applied, err := ask[Applied](ctx, c, http.MethodPost, "/v1/releases?"+query.Encode(), request)
	for _, warning := range applied.Warnings {
		if request.Warn != nil {
			request.Warn(warning)
		}
	}
	return applied.Entry, err
}

// History lists the releases that are kept, newest first.
func (c *Client) History(ctx context.Context) ([]store.Entry, error) {
	return ask[[]store.Entry](ctx, c, http.MethodGet, "/v1/releases", nil)
}

// Release returns one of them.
func (c *Client) Release(ctx context.Context, version int64) (store.Release, error) {
	return ask[store.Release](ctx, c, http.MethodGet, "/v1/releases/"+strconv.FormatInt(version, 10), nil)
}

// WholeRelease is Release, but fails if this client would drop a field that it does not know.
func (c *Client) WholeRelease(ctx context.Context, version int64) (release store.Release, err error) {
	text, err := ask[json.RawMessage](ctx, c, http.MethodGet, "/v1/releases/"+strconv.FormatInt(version, 10), nil)
	if err != nil {
		return release, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&release); err != nil {
		return release, fmt.Errorf("version %d was %w (%w): upgrade this one", version, store.ErrNewerFormat, err)
	}
	return release, nil
}

// Drain marks or unmarks something, and returns the request with its Kind filled in.
func (c *Client) Drain(ctx context.Context, request Drain) (Drain, error) {
	return ask[Drain](ctx, c, http.MethodPost, "/v1/drains", request)
}

// Logs returns what a function has printed.
func (c *Client) Logs(ctx context.Context, query logs.Query) (logs.Answer, error) {
	return ask[logs.Answer](ctx, c, http.MethodPost, "/v1/logs", query)
}

// Forget drops a worker, controller or gateway that has gone for good.
func (c *Client) Forget(ctx context.Context, role spec.Role, label string) error {
	return c.remove(ctx, "/v1/"+string(role)+"s/"+url.PathEscape(label))
}

// Author says who is at work here, for the history.
func Author() string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return name
}
