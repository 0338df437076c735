package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec/access"
)

// StoredTokens implements api.Keeper.
func (p *Plane) StoredTokens() ([]access.Token, error) {
	records, err := p.knownRecords()
	return records.Tokens, err
}

// Tokens lists them without their hashes.
func (p *Plane) Tokens(context.Context) ([]access.Token, error) {
	stored, err := p.StoredTokens()
	tokens := append([]access.Token{}, stored...)
	for i := range tokens {
		tokens[i].Hash = ""
	}
	return tokens, err
}

// CreateToken stores a token's hash, and returns the token.
func (p *Plane) CreateToken(ctx context.Context, request admin.NewToken) (admin.CreatedToken, error) {
	created := admin.CreatedToken{Token: access.Token{
		Name: request.Name, Role: request.Role, Project: request.Project, OIDC: request.OIDC,
		Created: time.Now().UTC().Truncate(time.Second), CreatedBy: whoAsks(ctx),
	}}
	if request.ValidFor != 0 {
		created.Expires = time.Now().UTC().Add(request.ValidFor)
	}
	if err := created.Check(); err != nil {
		return admin.CreatedToken{}, api.Invalid(err)
	} else if request.ValidFor < 0 {
		return admin.CreatedToken{}, api.Invalid(errors.New("a token's lifetime cannot be negative"))
	}
	if err := p.checkListed(ctx, request.Project); err != nil {
		return admin.CreatedToken{}, err
	}
	token := created.Token
	if token.OIDC == nil {
		created.Secret = access.TokenPrefix + access.NewSecret()
		token.Hash = access.Hash(created.Secret)
	}
	err := p.changeRecords(ctx, func(r *access.Records) error {
		if r.FindToken(token.Name) >= 0 {
			return fmt.Errorf("there is a token named %q: revoke it first, or choose another name", token.Name)
		}
		r.Tokens = append(r.Tokens, token)
		return r.CheckSize()
	})
	if err != nil {
		return admin.CreatedToken{}, err
	}
	p.LogAction(ctx, "created a token", "name", token.Name, "role", token.Role, "project", token.Project)
	return created, nil
}

// RevokeToken removes a token.
func (p *Plane) RevokeToken(ctx context.Context, name string) error {
	err := p.changeRecords(ctx, func(r *access.Records) error {
		i := r.FindToken(name)
		if i < 0 {
			var names []string
			for _, token := range r.Tokens {
				names = append(names, token.Name)
			}
			return source.WithSuggestion(fmt.Errorf("no token is named %.70q", name), name, names)
		}
		r.Tokens = slices.Delete(r.Tokens, i, i+1)
		return nil
	})
	if err == nil {
		p.LogAction(ctx, "revoked a token", "name", name)
	}
	return err
}
