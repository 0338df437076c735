package platform

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// token is what Fission's router gives for a user and a password.
type token struct {
	// renewing lets one login serve all the calls that are waiting for it.
	renewing sync.Mutex
	current  atomic.Pointer[login]
}

// login is the outcome of one. Its token is empty if it failed, or if the router needs none.
type login struct {
	secret, token string
	err           error
	renewAt       time.Time
}

func (t *token) forget() { t.current.Store(nil) }

func (f *Front) addToken(ctx context.Context, header http.Header, secret string) error {
	f.token.renewing.Lock()
	defer f.token.renewing.Unlock()
	l := f.token.current.Load()
	if l == nil || l.secret != secret || time.Now().After(l.renewAt) {
		// A failure is kept for a moment too, so that calls move on without each waiting for its own.
		l = &login{secret: secret}
		l.token, l.err = f.logIn(context.WithoutCancel(ctx), secret)
		l.renewAt = time.Now().Add(probeEvery)
		if l.err == nil {
			l.renewAt = time.Now().Add(halfLife(l.token))
		}
		f.token.current.Store(l)
	}
	if l.token != "" {
		header.Set("Authorization", "Bearer "+l.token)
	}
	return l.err
}

func (f *Front) logIn(ctx context.Context, secret string) (token string, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	user, password, _ := strings.Cut(secret, ":")
	// Strings always encode.
	body, _ := json.Marshal(map[string]string{"username": user, "password": password})
	request, err := f.newRequest(ctx, http.MethodPost, f.dialect.Login, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	body, status, err := fetch(f.client, request)
	var answer struct{ AccessToken string }
	switch {
	case err != nil:
		return "", fmt.Errorf("log in to the platform: %w", err)
	case status == http.StatusUnauthorized:
		return "", ErrRejected
	case status == http.StatusNotFound:
		// A router with authentication off has no such route.
		return "", nil
	case json.Unmarshal(body, &answer) != nil || answer.AccessToken == "" ||
		!httpguts.ValidHeaderFieldValue(answer.AccessToken):
		return "", fmt.Errorf("the platform's login answered %d with no token", status)
	}
	return answer.AccessToken, nil
}

// halfLife goes by the token's own times, so the router's clock does not matter.
func halfLife(token string) time.Duration {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(encoded)
	var claims struct{ Nbf, Exp int64 }
	if json.Unmarshal(payload, &claims) != nil || claims.Nbf == 0 || claims.Exp == 0 {
		return 30 * time.Second
	}
	return time.Duration(claims.Exp-claims.Nbf) * time.Second / 2
}
