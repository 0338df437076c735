// Package fakefaas answers as other FaaS platforms do, by their documents.
// It is for the examples and tests, which cannot run the real ones.
package fakefaas

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"tappet/internal/spec"
)

// Platform is an http.Handler. Set its exported fields before it serves.
type Platform struct {
	Kind spec.PlatformKind
	// Secret is USER:PASSWORD for OpenFaaS and OpenWhisk, and otherwise a token or empty.
	Secret string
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
	// An ingress may decode and tidy a path before the platform sees it.
	clean := path.Clean(strings.ReplaceAll(r.URL.Path, `\`, "/"))
	switch health := (&spec.Platform{Kind: p.Kind}).Dialect().Health; {
	case clean == health && p.Unhealthy.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case clean == health:
	case p.Kind == spec.OpenFaaS:
		p.openFaaS(w, r, clean)
	case p.Kind == spec.OpenWhisk:
		p.openWhisk(w, r, clean)
	case p.Secret != "" && r.Header.Get("Authorization") != "Bearer "+p.Secret:
		w.WriteHeader(http.StatusUnauthorized)
	case p.Kind == spec.Knative:
		p.run(w, r, strings.TrimSuffix(strings.ToLower(r.Host), ".default.example.com"), clean)
	case p.Kind == spec.Fission:
		p.run(w, r, clean[1:], "/")
	default:
		name, rest, _ := strings.Cut(clean[1:], "/")
		p.run(w, r, name, "/"+rest)
	}
}

func (p *Platform) run(w http.ResponseWriter, r *http.Request, name, rest string) {
	r.URL.Path, r.URL.RawPath = rest, ""
	cmp.Or(p.function(name), http.NotFoundHandler()).ServeHTTP(w, r)
}

func (p *Platform) knows(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	return user+":"+password == p.Secret
}

func (p *Platform) openFaaS(w http.ResponseWriter, r *http.Request, clean string) {
	area, rest, _ := strings.Cut(clean[1:], "/")
	name, rest, _ := strings.Cut(rest, "/")
	name = strings.TrimSuffix(name, ".openfaas-fn")
	switch {
	case area == "function":
		p.run(w, r, name, "/"+rest)
	case area == "async-function":
		if p.function(name) != nil {
			record(p.function(name), r)
		}
		w.Header().Set("X-Call-Id", newID())
		w.WriteHeader(http.StatusAccepted)
	case area == "system" && !p.knows(r):
		w.WriteHeader(http.StatusUnauthorized)
	case area == "system" && (name == "functions" || name == "function" && p.function(rest) != nil):
		fmt.Fprintln(w, `{"management": true}`)
	default:
		http.NotFound(w, r)
	}
}
