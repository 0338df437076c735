package admin

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// NewToken asks for a token. With OIDC there is no secret, and an issuer's ID tokens stand for it.
type NewToken struct {
	Name    string       `json:"name"`
	Role    access.Role  `json:"role"`
	Project string       `json:"project,omitempty"`
	OIDC    *access.OIDC `json:"oidc,omitempty"`
	// ValidFor is zero for ever.
	ValidFor time.Duration `json:"valid_for,omitempty"`
}

// CreatedToken is the only place where the secret ever shows.
type CreatedToken struct {
	access.Token
	Secret string `json:"token,omitempty"`
}

// CreateToken stores a token.
func (c *Client) CreateToken(ctx context.Context, request NewToken) (CreatedToken, error) {
	return ask[CreatedToken](ctx, c, http.MethodPost, "/v1/tokens", request)
}

// Tokens lists them, without their hashes.
func (c *Client) Tokens(ctx context.Context) ([]access.Token, error) {
	return ask[[]access.Token](ctx, c, http.MethodGet, "/v1/tokens", nil)
}

// RevokeToken removes one.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.remove(ctx, "/v1/tokens/"+url.PathEscape(name))
}

func (c *Client) remove(ctx context.Context, path string) error {
	_, err := ask[struct{}](ctx, c, http.MethodDelete, path, nil)
	return err
}

// SetSecret asks for a secret to be stored. An empty Project is the token's, or else the main one.
type SetSecret struct {
	Project string `json:"project,omitempty"`
	Name    string `json:"name"`
	Value   []byte `json:"value"`
}

// Secret is all that the API ever says of one.
type Secret struct {
	Project string    `json:"project"`
	Name    string    `json:"name"`
	Changed time.Time `json:"changed"`
	By      string    `json:"by"`
	UsedBy  []string  `json:"used_by"`
}

// SetSecret stores a secret.
func (c *Client) SetSecret(ctx context.Context, request SetSecret) (Secret, error) {
	return ask[Secret](ctx, c, http.MethodPost, "/v1/secrets", request)
}

// Secrets lists those that the token may know of.
func (c *Client) Secrets(ctx context.Context) ([]Secret, error) {
	return ask[[]Secret](ctx, c, http.MethodGet, "/v1/secrets", nil)
}

// DeleteSecret removes one that no function uses.
func (c *Client) DeleteSecret(ctx context.Context, project, name string) error {
	return c.remove(ctx, "/v1/secrets/"+url.PathEscape(name)+"?project="+url.QueryEscape(project))
}

// RevokeKeyNote starts the note of the version that a key's revocation stores.
const RevokeKeyNote = "revoked the key "

// RevokeKey revokes a gateway key for good, and returns the version without it.
func (c *Client) RevokeKey(ctx context.Context, name string) (store.Entry, error) {
	return ask[store.Entry](ctx, c, http.MethodDelete, "/v1/keys/"+url.PathEscape(name), nil)
}

// Invite asks for a join token.
type Invite struct {
	Role     spec.Role     `json:"role"`
	Label    string        `json:"label"`
	Zone     string        `json:"zone,omitempty"`
	Sets     []string      `json:"sets,omitempty"`
	ValidFor time.Duration `json:"valid_for"`
}

// Invited is the only place where the join token ever shows.
type Invited struct {
	access.Invitation
	Token string `json:"token"`
}

// Invite makes a join token.
func (c *Client) Invite(ctx context.Context, request Invite) (Invited, error) {
	return ask[Invited](ctx, c, http.MethodPost, "/v1/invitations", request)
}

// RevokeMember asks for a member to be shut out, or with Readmit for its label to be usable again.
type RevokeMember struct {
	// Role may be left out if only one role has the label.
	Role    spec.Role `json:"role,omitempty"`
	Label   string    `json:"label"`
	Readmit bool      `json:"readmit,omitempty"`
}

// RevokeMember returns the request with its Role filled in.
func (c *Client) RevokeMember(ctx context.Context, request RevokeMember) (RevokeMember, error) {
	return ask[RevokeMember](ctx, c, http.MethodPost, "/v1/revocations", request)
}

// Admissions are the invitations that are open, and the members that have been revoked.
type Admissions struct {
	Invitations []access.Invitation `json:"invitations"`
	Revoked     spec.Revocations    `json:"revoked"`
}

// Admissions lists them.
func (c *Client) Admissions(ctx context.Context) (Admissions, error) {
	return ask[Admissions](ctx, c, http.MethodGet, "/v1/admissions", nil)
}

// Records returns the hashes and the encrypted secrets, for a backup.
func (c *Client) Records(ctx context.Context) (access.Records, error) {
	return ask[access.Records](ctx, c, http.MethodGet, "/v1/records", nil)
}
