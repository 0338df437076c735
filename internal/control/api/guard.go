package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"strings"

	"tappet/internal/protocol/admin"
)

// Guard says who may use the API. Whoever can apply a release can run any command on every worker.
type Guard struct {
	Token admin.Token
	// Loopback says that the API listens only there.
	Loopback bool
}

func (g Guard) protect(next http.Handler) http.Handler {
	want := sha256.Sum256([]byte("Bearer " + string(g.Token)))
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := sha256.Sum256([]byte(r.Header.Get("Authorization")))
		switch {
		case g.Token != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "unauthorized",
				"the token is missing or wrong: give it with --token-file or in "+admin.TokenVariable)
		case g.Token == "" && g.Loopback && !isLiteral(r.Host):
			// A web page can point a name of its own at loopback, and would then count as the same origin.
			refuse(w, http.StatusForbidden, "forbidden", "without a token, the API answers only at an IP address or localhost")
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), principalKey{}, g.principal())))
		}
	}))
}

func isLiteral(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return host == "localhost" || net.ParseIP(host) != nil
}

// Answer makes a route for another package, with the API's own guard, JSON and errors.
func (g Guard) Answer(do func(*http.Request) (any, error)) http.Handler { return g.protect(answer(do)) }

// Posted is Guard.Answer for a request with a JSON body.
func Posted[In, Out any](g Guard, do func(In) (Out, error)) http.Handler {
	return g.protect(posted(func(_ context.Context, request In) (Out, error) { return do(request) }))
}
