package api

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"tappet/internal/spec/access"
)

func TestGuard(t *testing.T) {
	open, locked := Guard{Loopback: true}, Guard{Token: "secret"}
	for _, c := range []struct {
		guard               Guard
		host, header, value string
		want                int
	}{
		{open, "127.0.0.1:7070", "Accept", "*/*", 200},
		{open, "localhost:7070", "Accept", "*/*", 200},
		{open, "rebound.example:7070", "Accept", "*/*", 403},
		{open, "127.0.0.1:7070", "Origin", "http://page.example", 403},
		{locked, "tappet.example", "Authorization", "Bearer secret", 200},
		{locked, "tappet.example", "Authorization", "Bearer secre", 401},
		{locked, "127.0.0.1:7070", "Accept", "*/*", 401},
	} {
		request, reply := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/v1/releases", nil), httptest.NewRecorder()
		request.Header.Set(c.header, c.value)
		g := &gate{Guard: c.guard, keeper: tokens{}}
		g.protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(reply, request)
		if reply.Code != c.want {
			t.Errorf("%s with %s: %s gave %d, want %d", c.host, c.header, c.value, reply.Code, c.want)
		}
	}
}

type tokens []access.Token

func (t tokens) StoredTokens() ([]access.Token, error)   { return t, nil }
func (tokens) LogAction(context.Context, string, ...any) {}

// identified returns the principal and its role, or the error.
func identified(g *gate, shown string) string {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Authorization", "Bearer "+shown)
	principal, err := g.identify(request)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(principal, " is ", principal.Role)
}

func TestARequestsPrincipal(t *testing.T) {
	stored := tokens{
		{Name: "ci", Role: access.Deploy, Hash: access.Hash("tappet_CI")},
		{Name: "old", Role: access.Admin, Hash: access.Hash("tappet_OLD"), Expires: time.Now()},
	}
	open, locked := &gate{keeper: stored}, &gate{Guard: Guard{Token: "secret"}, keeper: stored}
	for _, c := range []struct {
		gate        *gate
		shown, want string
	}{
		{locked, "secret", "token is admin"},
		{locked, "tappet_CI", "ci is deploy"},
		{locked, access.Hash("tappet_CI"), "the token is missing or wrong"},
		{locked, "tappet_OLD", "the token old expired"},
		{open, "anything", "anonymous is admin"},
		{open, "tappet_CI", "ci is deploy"},
		{open, "tappet_REVOKED", "the token is wrong, or has been revoked"},
	} {
		if got := identified(c.gate, c.shown); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.shown, got, c.want)
		}
	}
}

func TestIDTokens(t *testing.T) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	forger, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	issuer := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.ES256}},
		Algorithms: []string{oidc.ES256},
	}
	server := httptest.NewServer(issuer)
	defer server.Close()
	issuer.SetIssuer(server.URL)
	accept := func(claim, value string) *access.OIDC {
		return &access.OIDC{Issuer: server.URL, Audience: "tappet", Claims: map[string]string{claim: value}}
	}
	g := &gate{Guard: Guard{Token: "secret"}, keeper: tokens{
		{Name: "staff", Role: access.Read, OIDC: accept("groups", "staff")},
		{Name: "ops", Role: access.Operate, OIDC: accept("groups", "ops")},
		{Name: "boss", Role: access.Admin, OIDC: accept("email", "boss@example.com")},
		{Name: "ci", Role: access.Deploy, OIDC: accept("repository_id", "123456789")},
		{Name: "gone", Role: access.Admin, OIDC: accept("groups", "gone"), Expires: time.Now()},
	}}
	signed := func(by *ecdsa.PrivateKey, claims string) string {
		text := fmt.Sprintf(`{"iss": %q, "aud": "tappet", "sub": "u1", "exp": %d}`, server.URL, time.Now().Unix()+600)
		all := map[string]any{}
		if err := errors.Join(json.Unmarshal([]byte(text), &all), json.Unmarshal([]byte(claims), &all)); err != nil {
			t.Fatal(err)
		}
		merged, _ := json.Marshal(all)
		return oidctest.SignIDToken(by, "1", oidc.ES256, string(merged))
	}
	const noMatch = "the ID token is valid, but no token has"
	for claims, want := range map[string]string{
		`{"groups": ["staff"]}`:                                  "staff (u1) is read",
		`{"groups": ["staff", "ops"]}`:                           "ops (u1) is operate",
		`{"groups": ["stuff"]}`:                                  noMatch,
		`{"groups": ["gone"]}`:                                   noMatch,
		`{"repository_id": 123456789}`:                           "ci (u1) is deploy",
		`{"email": "boss@example.com", "email_verified": true}`:  "boss (u1) is admin",
		`{"email": "boss@example.com", "email_verified": false}`: noMatch,
		`{"groups": "ops", "aud": "another"}`:                    noMatch,
		`{"groups": "ops", "exp": 1000}`:                         "the ID token is not valid",
		`{"groups": "ops", "iss": "https://other.invalid"}`:      "no token accepts ID tokens from",
	} {
		if got := identified(g, signed(key, claims)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", claims, got, want)
		}
	}
	if got := identified(g, signed(forger, `{"groups": "ops"}`)); !strings.HasPrefix(got, "the ID token is not valid") {
		t.Errorf("a forged token: %s", got)
	}
	server.Close()
	if got := identified(g, signed(key, `{"groups": "ops"}`)); got != "ops (u1) is operate" {
		t.Errorf("while the issuer is down: %s", got)
	}
}
