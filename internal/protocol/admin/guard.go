package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
)

// TokenVariable holds the token when no file does.
const TokenVariable = "TAPPET_TOKEN"

// Token is a secret that prints redacted.
type Token string

func (Token) String() string { return "(redacted)" }

// ReadToken reads a token from a file or, if path is empty, from the environment. It may be empty only in the latter.
func ReadToken(path string) (Token, error) {
	if path == "" {
		return Token(strings.TrimSpace(os.Getenv(TokenVariable))), nil
	}
	text, err := os.ReadFile(path)
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		err = errors.New("it must hold one line")
	}
	if err != nil {
		return "", fmt.Errorf("read the token in %s: %w", path, err)
	}
	return Token(token), nil
}

// Guard says who may use the API. Whoever can apply a release can run any command on every worker.
type Guard struct {
	Token Token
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
				"the token is missing or wrong: give it with --token-file or in "+TokenVariable)
		case g.Token == "" && g.Loopback && !isLiteral(r.Host):
			// A web page can point a name of its own at loopback, and would then count as the same origin.
			refuse(w, http.StatusForbidden, "forbidden", "without a token, the API answers only at an IP address or localhost")
		default:
			next.ServeHTTP(w, r)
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
