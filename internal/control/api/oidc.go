package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"tappet/internal/spec/access"
)

var signatures = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.ES256, jose.ES384, jose.ES512, jose.PS256, jose.PS384, jose.PS512, jose.EdDSA,
}

// issuerOf returns the issuer that an ID token claims, or "" for any other text. Nothing has been verified.
func issuerOf(shown string) string {
	var claims jwt.Claims
	if token, err := jwt.ParseSigned(shown, signatures); err == nil {
		_ = token.UnsafeClaimsWithoutVerification(&claims)
	}
	return claims.Issuer
}

// issuers remembers each issuer's keys, which then outlast its outage. Its zero value is ready.
type issuers struct{ verifiers sync.Map }

// identify asks only an issuer that a stored token names. If several match, the strongest role holds.
func (i *issuers) identify(ctx context.Context, tokens []access.Token, shown string) (none access.Principal, _ error) {
	issuer := issuerOf(shown)
	tokens = slices.DeleteFunc(slices.Clone(tokens), func(t access.Token) bool {
		return t.OIDC == nil || t.OIDC.Issuer != issuer || t.HasExpired(time.Now())
	})
	if len(tokens) == 0 {
		return none, unauthorized(fmt.Errorf("no token accepts ID tokens from %.200q", issuer))
	}
	verifier, err := i.verifier(ctx, issuer)
	if err != nil {
		return none, NotReady(fmt.Errorf("cannot ask the issuer %s for its keys: %w", issuer, err))
	}
	var claims map[string]any
	id, err := verifier.Verify(ctx, shown)
	if err == nil {
		err = id.Claims(&claims)
	}
	if err != nil {
		return none, unauthorized(fmt.Errorf("the ID token is not valid: %w", err))
	}
	tokens = slices.DeleteFunc(tokens, func(t access.Token) bool {
		return !slices.Contains(id.Audience, t.OIDC.Audience) || !t.OIDC.Matches(claims)
	})
	if len(tokens) == 0 {
		return none, unauthorized(errors.New("the ID token is valid, but no token has its audience and claims"))
	}
	principal := slices.MinFunc(tokens, strongestFirst).Principal()
	principal.Subject = id.Subject
	return principal, nil
}

func strongestFirst(a, b access.Token) int {
	return cmp.Or(
		cmp.Compare(slices.Index(access.Roles, b.Role), slices.Index(access.Roles, a.Role)),
		cmp.Compare(a.Project, b.Project),
		cmp.Compare(a.Name, b.Name),
	)
}

func (i *issuers) verifier(ctx context.Context, issuer string) (*oidc.IDTokenVerifier, error) {
	if known, found := i.verifiers.Load(issuer); found {
		return known.(*oidc.IDTokenVerifier), nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, &http.Client{Timeout: 5 * time.Second}), issuer)
	if err != nil {
		return nil, err
	}
	// Each stored token has an audience of its own, which identify checks.
	verifier := provider.Verifier(&oidc.Config{SkipClientIDCheck: true})
	i.verifiers.Store(issuer, verifier)
	return verifier, nil
}
