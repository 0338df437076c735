package fakefaas

import (
	"net/http"
	"strings"
)

// openFaaS follows openfaas/faas-provider. The gateway in front of it comes under a licence agreement, so what only
// that does follows the manual, openfaas/docs.
func (p *Platform) openFaaS(w http.ResponseWriter, r *http.Request, clean string) {
	area, rest, _ := strings.Cut(clean[1:], "/")
	name, rest, _ := strings.Cut(rest, "/")
	// docs/reference/namespaces.md: a name may end in its namespace.
	name = strings.TrimSuffix(name, ".openfaas-fn")
	switch {
	// serve.go: neither health nor functions need credentials.
	case area == "healthz":
		p.answerHealth(w)
	case area == "function" && p.function(name) == nil:
		// proxy/proxy.go: a name that does not resolve gets 503, as a function's own answer might.
		http.Error(w, "no endpoints", http.StatusServiceUnavailable)
	case area == "function":
		// proxy/proxy.go: the function sees the rest of the path, and the query.
		p.run(w, r, name, "/"+rest)
	case area == "async-function":
		// docs/reference/async.md: the call is queued, whether or not the function exists.
		if p.function(name) != nil {
			record(p.function(name), r)
		}
		w.Header().Set("X-Call-Id", newID())
		w.WriteHeader(http.StatusAccepted)
	case area == "system" && !p.knows(r):
		// auth/basic_auth.go
		w.Header().Set("WWW-Authenticate", `Basic realm="Restricted"`)
		w.WriteHeader(http.StatusUnauthorized)
	case area == "system" && (name == "info" || name == "functions" || name == "function" && p.function(rest) != nil):
		// serve.go has these routes. The body only shows who answered.
		answer(w, http.StatusOK, object{"management": true})
	default:
		http.NotFound(w, r)
	}
}
