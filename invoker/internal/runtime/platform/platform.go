// Package platform stands in front of another FaaS: it knows how to call it, what it has, and how it is doing.
package platform

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

// Front is the client of one platform. It is safe for concurrent use.
type Front struct {
	*spec.Platform
	dialect spec.Dialect
	dir     string
	base    *url.URL
	target  forward.Target
	// client is for health checks and lookups, never for calls.
	client *http.Client
	stop   context.CancelFunc

	secret secret
	// trouble is why the platform counts as down, and load its last CPU figure.
	trouble atomic.Pointer[string]
	load    atomic.Pointer[reading]

	mu sync.Mutex
	// found says when each function was last looked up with success.
	found map[string]time.Time
}

// New takes a platform that has been checked, and the folder where relative paths start. The Front must be closed.
func New(p *spec.Platform, dir string) *Front {
	base, _ := url.Parse(p.URL)
	f := &Front{Platform: p, dialect: p.Dialect(), dir: dir, base: base, found: map[string]time.Time{}}
	security := &tls.Config{ServerName: p.ServerName, ClientSessionCache: tls.NewLRUClientSessionCache(4)}
	if p.CA != "" {
		security.RootCAs = x509.NewCertPool()
		security.RootCAs.AppendCertsFromPEM([]byte(p.CA))
	}
	f.target = forward.Target{
		Dial:     forward.Dialer(base, security),
		Host:     base.Host,
		BasePath: strings.TrimSuffix(base.EscapedPath(), "/"),
		MaxIdle:  node.PlatformIdle,
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return f.target.Dial(ctx) }
	f.client = &http.Client{
		Timeout:       probeTimeout,
		Transport:     &http.Transport{DialContext: dial, DialTLSContext: dial, IdleConnTimeout: node.PlatformIdle},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var ctx context.Context
	ctx, f.stop = context.WithCancel(context.Background())
	go f.watchHealth(ctx)
	if p.Load != "" && p.Load != spec.LocalLoad {
		go f.watchLoad(ctx)
	}
	return f
}

// Close stops the checks. Calls under way go on.
func (f *Front) Close() { f.stop() }

// Connect returns a connection on which nothing has been sent.
func (f *Front) Connect(ctx context.Context) (*forward.Conn, error) { return f.target.Connect(ctx) }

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
	status, err := f.ask(ctx, strings.Replace(f.dialect.Lookup, "{name}", name, 1), true)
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

// Shape rewrites a call for the platform's function with this name. It fails if the credentials cannot be read.
func (f *Front) Shape(call *forward.Call, name string, async bool) error {
	request := call.Request.Clone(call.Request.Context())
	if f.dialect.Scheme != "" || f.Credentials.Header != "" {
		if err := f.authorize(request.Header, f.dialect.Scheme); err != nil {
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

// NeverRan reports whether a reply proves that nothing ran. Only OpenWhisk's controller gives such a reply:
// elsewhere a function can answer with any status, and so can a proxy in front.
func (f *Front) NeverRan(name string, reply *http.Response) bool {
	if reply.StatusCode == http.StatusNotFound {
		f.mu.Lock()
		delete(f.found, name)
		f.mu.Unlock()
	}
	return f.Kind == spec.OpenWhisk && slices.Contains([]int{404, 429, 503}, reply.StatusCode) &&
		reply.Header.Get("X-Openwhisk-Activation-Id") == "" && strings.HasPrefix(reply.Header.Get("Content-Type"),
		"application/json")
}

func (f *Front) ask(ctx context.Context, path string, authorized bool) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(f.URL, "/")+path, nil)
	if err == nil && authorized {
		err = f.authorize(request.Header, cmp.Or(f.dialect.Scheme, "Basic"))
	}
	if err != nil {
		return 0, err
	}
	_, status, err = fetch(f.client, request)
	return status, err
}
