// Package platform stands in front of another FaaS: it knows how to call it, what it has, and how it is doing.
package platform

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/protocol/wire"

	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

// Front is the client of one platform. It is safe for concurrent use.
type Front struct {
	*spec.Platform
	dialect spec.Dialect
	dir     string
	target  forward.Target
	// client is for health checks and lookups, never for calls.
	client *http.Client
	stop   context.CancelFunc

	secret secret
	token  token
	// badCredentials is why the platform did not accept them when it was last asked.
	badCredentials atomic.Pointer[error]
	// trouble is why the platform counts as down, and load its last CPU figure.
	trouble atomic.Pointer[string]
	load    atomic.Pointer[reading]

	mu sync.Mutex
	// found says when each function was last looked up with success.
	found map[string]time.Time
}

// New takes a platform that has been checked, and the folder where relative paths start. The Front must be closed.
func New(p *spec.Platform, dir string) *Front {
	f := &Front{Platform: p, dialect: p.Dialect(), dir: dir, found: map[string]time.Time{}}
	f.setUpConnections()
	var ctx context.Context
	ctx, f.stop = context.WithCancel(context.Background())
	go f.watchHealth(ctx)
	if f.hasCredentials() && f.dialect.Guarded != "" {
		go f.watchCredentials(ctx)
	}
	if p.Load != "" && p.Load != spec.LocalLoad {
		go f.watchLoad(ctx)
	}
	return f
}

// Close stops the checks. Calls under way go on.
func (f *Front) Close() { f.stop() }

// Connect returns a connection on which nothing has been sent.
func (f *Front) Connect(ctx context.Context, http2 bool) (*forward.Conn, error) {
	return f.target.Connect(ctx, http2)
}

// WildcardName returns the platform's name for a function that is not listed, or "" if it cannot have one.
// On most platforms a dot would choose a namespace or a host.
func (f *Front) WildcardName(name string) string {
	parts := strings.Split(name, ".")
	if spec.CheckFunctionName(name) != nil || len(parts) > 1 && (f.Kind != spec.OpenWhisk || len(parts) > 2) {
		return ""
	}
	if own := strings.Join(parts, "/"); spec.CheckPlatformName(own) == nil {
		return own
	}
	return ""
}

// Has is false only if the platform surely lacks the function.
func (f *Front) Has(ctx context.Context, name string) bool {
	const foundTTL, maxKept = 5 * time.Second, 10000
	if len(f.Functions) > 0 || f.dialect.Lookup == "" {
		return len(f.Functions) == 0 || slices.Contains(f.Functions, name)
	}
	f.mu.Lock()
	recent := time.Since(f.found[name]) < foundTTL
	f.mu.Unlock()
	if recent {
		return true
	}
	// Only a success is cached, so that a new deployment works at once.
	status, err := f.probe(ctx, strings.Replace(f.dialect.Lookup, "{name}", name, 1), true)
	if err != nil || status == http.StatusNotFound || status >= 500 {
		return status != http.StatusNotFound
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.found) >= maxKept {
		clear(f.found)
	}
	f.found[name] = time.Now()
	return true
}

// Shape rewrites a call for the platform's function with this name. It fails if it cannot get credentials.
func (f *Front) Shape(call *forward.Call, name string, async bool) error {
	request := call.Request.Clone(call.Request.Context())
	if f.callsNeedCredentials() {
		if err := f.authorize(request.Context(), request.Header); err != nil {
			return err
		}
	}
	path, query, _ := strings.Cut(call.Path, "?")
	if path == "/" {
		path = ""
	}
	template := f.dialect.Path
	if async {
		template = f.dialect.AsyncPath
	}
	fill := strings.NewReplacer("{name}", name, "{path}", path).Replace
	call.Request = request
	call.Path = "/" + strings.TrimPrefix(fill(template), "/")
	call.Host = fill(f.dialect.Host)
	switch {
	case f.Kind == spec.OpenWhisk:
		// The caller's query could turn off blocking, and its method could change the action.
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-Length", "0")
	case query != "" && strings.Contains(template, "?"):
		call.Path += "&" + query
	case query != "":
		call.Path += "?" + query
	}
	return nil
}

// NeverRan returns a reason if the reply proves that nothing ran. Only OpenWhisk's controller gives such a reply:
// elsewhere a function can answer with any status, and so can a proxy in front.
func (f *Front) NeverRan(name string, reply *http.Response) wire.Reason {
	switch reply.StatusCode {
	case http.StatusNotFound:
		f.mu.Lock()
		delete(f.found, name)
		f.mu.Unlock()
	case http.StatusUnauthorized:
		f.token.forget()
	}
	isJSON := strings.HasPrefix(reply.Header.Get("Content-Type"), "application/json")
	switch {
	case f.Kind != spec.OpenWhisk || !isJSON || reply.Header.Get(ActivationHeader) != "":
	case reply.StatusCode == http.StatusUnauthorized && f.hasCredentials():
		return wire.BadCredentials
	case slices.Contains([]int{404, 429, 503}, reply.StatusCode):
		return wire.PlatformRefused
	}
	return ""
}

// probe asks a question whose answer is its status.
func (f *Front) probe(ctx context.Context, path string, authorized bool) (status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, status, err = f.get(ctx, path, authorized)
	return status, err
}

func (f *Front) get(ctx context.Context, path string, authorized bool) (body []byte, status int, err error) {
	request, err := f.newRequest(ctx, http.MethodGet, path, nil)
	if err == nil && authorized {
		err = f.authorize(ctx, request.Header)
	}
	if err != nil {
		return nil, 0, err
	}
	return fetch(f.client, request)
}

func (f *Front) newRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	return http.NewRequestWithContext(ctx, method, strings.TrimSuffix(f.URL, "/")+path, body)
}
