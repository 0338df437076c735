package access

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"time"

	"tappet/internal/spec"
)

// TokenPrefix starts every token that Tappet makes, so that scanners can find one that has leaked.
const TokenPrefix = "tappet_"

// NewSecret returns 128 random bits as text.
func NewSecret() string { return rand.Text() }

// Hash is what is stored of a token. A token is random, so a fast hash is enough.
func Hash(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// Token gives a role to whoever shows a secret, or to whoever an OIDC issuer vouches for.
type Token struct {
	Name    string `json:"name"`
	Role    Role   `json:"role"`
	Project string `json:"project,omitempty"`
	// Expires is zero for never.
	Expires   time.Time `json:"expires,omitzero"`
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"created_by"`
	// One of these is set.
	Hash string `json:"hash,omitempty"`
	OIDC *OIDC  `json:"oidc,omitempty"`
}

// OIDC describes the ID tokens to accept.
type OIDC struct {
	Issuer   string `json:"issuer"`
	Audience string `json:"audience"`
	// Claims must all match. One that is a list must hold the value.
	Claims map[string]string `json:"claims"`
}

// Principal is the token's holder.
func (t Token) Principal() Principal {
	return Principal{Name: t.Name, Role: t.Role, Project: t.Project}
}

// HasExpired reports whether the token has ended by now.
func (t Token) HasExpired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

// Check says what is wrong with a new token.
func (t Token) Check() error {
	switch {
	case spec.CheckFunctionName(t.Name) != nil:
		return fmt.Errorf(`%.70q cannot be the name of a token: write up to 63 letters, digits, "_", "." and "-"`, t.Name)
	case t.Name == Anonymous || t.Name == StartToken:
		return fmt.Errorf("the name %q is reserved", t.Name)
	case !slices.Contains(Roles, t.Role):
		return fmt.Errorf("the role is one of %q, not %.40q", Roles, t.Role)
	case t.Project != "" && t.Role != Read && t.Role != Deploy:
		return fmt.Errorf("the role %s is for the whole system: only read and deploy can be confined to a project", t.Role)
	case t.OIDC != nil:
		return t.OIDC.check()
	}
	return nil
}

func (o *OIDC) check() error {
	issuer, err := url.Parse(o.Issuer)
	if err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer)) {
		return errors.New("an OIDC issuer is an https URL, or an http one on loopback")
	}
	if o.Audience == "" || len(o.Claims) == 0 {
		return errors.New("an OIDC token needs an audience and a claim: a public issuer would vouch for anybody")
	}
	for claim, value := range o.Claims {
		if claim == "" || value == "" {
			return errors.New("a claim is written NAME=VALUE")
		}
	}
	return nil
}

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

// Matches reports whether the claims of a verified ID token are those asked for.
func (o *OIDC) Matches(claims map[string]any) bool {
	for name, want := range o.Claims {
		values, isList := claims[name].([]any)
		if !isList {
			values = []any{claims[name]}
		}
		if !slices.ContainsFunc(values, func(value any) bool { return claimText(value) == want }) {
			return false
		}
	}
	// An issuer may let anybody type in any address.
	_, byEmail := o.Claims["email"]
	return !byEmail || fmt.Sprint(claims["email_verified"]) != "false"
}

// claimText is empty for a claim that is no text, number or boolean.
func claimText(value any) string {
	switch value := value.(type) {
	case string, bool:
		return fmt.Sprint(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}
