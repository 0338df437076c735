// Package fakefaas answers as other FaaS platforms do, for the examples and tests, which cannot run the real ones.
//
// Each behaviour's comment names the file that it follows in that platform's source. None follows Tappet's.
package fakefaas

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/spec"
)

// Platform is an http.Handler. Set its exported fields before it serves.
type Platform struct {
	Kind spec.PlatformKind
	// Secret is USER:PASSWORD, or for the kinds with no accounts of their own a token. If it is empty, none is needed.
	Secret string
	// BlockingWait shortens OpenWhisk's wait for a result, and TokenLife the life of Fission's tokens.
	BlockingWait, TokenLife time.Duration
	// Unhealthy fails the health check, and Throttled has OpenWhisk turn calls away.
	Unhealthy, Throttled atomic.Bool

	functions, activations sync.Map
}

// Deploy adds a function.
func (p *Platform) Deploy(name string, function http.Handler) { p.functions.Store(name, function) }

func (p *Platform) function(name string) http.Handler {
	function, _ := p.functions.Load(name)
	handler, _ := function.(http.Handler)
	return handler
}

func (p *Platform) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The worst that an ingress in front may do is to decode and tidy the path.
	clean := path.Clean(strings.ReplaceAll(r.URL.Path, `\`, "/"))
	switch {
	case p.Kind == spec.OpenFaaS:
		p.openFaaS(w, r, clean)
	case p.Kind == spec.OpenWhisk:
		p.openWhisk(w, r, clean)
	case p.Kind == spec.Fission:
		p.fission(w, r, clean)
	case p.Secret != "" && r.Header.Get("Authorization") != "Bearer "+p.Secret:
		// This is the ingress too.
		w.WriteHeader(http.StatusUnauthorized)
	case p.Kind == spec.Knative:
		p.knative(w, r, clean)
	default:
		name, rest, _ := strings.Cut(clean[1:], "/")
		p.run(w, r, name, "/"+rest)
	}
}

// knative follows knative/serving, and the ingress knative-extensions/net-kourier.
func (p *Platform) knative(w http.ResponseWriter, r *http.Request, clean string) {
	// net-kourier, pkg/generator/ingress_translator.go: a route is found by its host, with any port.
	host, _, _ := strings.Cut(strings.ToLower(r.Host), ":")
	// serving, pkg/reconciler/route/resources/ingress.go: the host has the route's name, its namespace and the domain.
	name, found := strings.CutSuffix(host, ".default.example.com")
	if !found {
		name = ""
	}
	// serving, pkg/activator/handler/handler.go: the path and the reply pass unchanged.
	p.run(w, r, name, clean)
}

func (p *Platform) run(w http.ResponseWriter, r *http.Request, name, rest string) {
	function := p.function(name)
	if function == nil {
		http.NotFound(w, r)
		return
	}
	r.URL.Path, r.URL.RawPath = rest, ""
	function.ServeHTTP(w, r)
}

func (p *Platform) answerHealth(w http.ResponseWriter) {
	if p.Unhealthy.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (p *Platform) knows(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	return p.Secret == "" || user+":"+password == p.Secret
}

// record runs a function whose caller does not get its reply as it is.
func record(function http.Handler, r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	r.URL.Path = "/"
	r.URL.RawPath = ""
	r.URL.RawQuery = ""
	function.ServeHTTP(reply, r)
	return reply
}

func newID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id)
	return hex.EncodeToString(id)
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
