package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/spec/access"
)

// Guard says who a request is from.
type Guard struct {
	// Token is an admin's. Without one, so is every request that shows no stored token.
	Token admin.Token
	// Loopback says that the API listens only there.
	Loopback bool
}

// Keeper is what the guard needs of the control plane.
type Keeper interface {
	// StoredTokens needs no store, so that they work in a site which is cut off.
	StoredTokens() ([]access.Token, error)
	// LogAction takes details as slog does.
	LogAction(ctx context.Context, what string, details ...any)
}

// gate is a Guard at work.
type gate struct {
	Guard
	keeper  Keeper
	issuers issuers
}

var errWrongToken = unauthorized(
	errors.New("the token is missing or wrong: give it with --token-file or in " + admin.TokenVariable))

func (g *gate) protect(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		principal, err := g.identify(r)
		if err != nil {
			refuse(w, err)
			return
		}
		ctx := WithPrincipal(r.Context(), principal)
		watched := &watchedReply{ResponseWriter: w}
		next.ServeHTTP(watched, r.WithContext(ctx))
		if watched.status == http.StatusForbidden {
			g.keeper.LogAction(ctx, "was refused", "request", fmt.Sprintf("%s %.200s", r.Method, r.URL.Path))
		}
	}))
}

type watchedReply struct {
	http.ResponseWriter
	status int
}

func (w *watchedReply) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap is for http.ResponseController.
func (w *watchedReply) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (g *gate) identify(r *http.Request) (none access.Principal, _ error) {
	shown, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case g.Token == "" && g.Loopback && !isLiteral(r.Host):
		// A web page can point a name of its own at loopback, and would then count as the same origin.
		return none, Forbidden(errors.New("without a token, the API answers only at an IP address or localhost"))
	case isBearer && g.Token != "" && sameHash(access.Hash(shown), access.Hash(string(g.Token))):
		return access.Principal{Name: access.StartToken, Role: access.Admin}, nil
	case isBearer && (strings.HasPrefix(shown, access.TokenPrefix) || issuerOf(shown) != ""):
		return g.identifyStored(r.Context(), shown)
	case g.Token == "":
		return access.Principal{Name: access.Anonymous, Role: access.Admin}, nil
	}
	return none, errWrongToken
}

func (g *gate) identifyStored(ctx context.Context, shown string) (none access.Principal, _ error) {
	tokens, err := g.keeper.StoredTokens()
	if err != nil {
		return none, err
	}
	if !strings.HasPrefix(shown, access.TokenPrefix) {
		return g.issuers.identify(ctx, tokens, shown)
	}
	hash := access.Hash(shown)
	i := slices.IndexFunc(tokens, func(t access.Token) bool { return sameHash(t.Hash, hash) })
	switch {
	case i < 0:
		return none, unauthorized(errors.New("the token is wrong, or has been revoked"))
	case tokens[i].HasExpired(time.Now()):
		return none, unauthorized(
			fmt.Errorf("the token %s expired at %s", tokens[i].Name, tokens[i].Expires.Format(time.RFC3339)))
	}
	return tokens[i].Principal(), nil
}

func sameHash(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func isLiteral(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return host == "localhost" || net.ParseIP(host) != nil
}
