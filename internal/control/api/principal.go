package api

import (
	"context"
	"fmt"

	"tappet/internal/spec/access"
)

type principalKey struct{}

// WithPrincipal returns the context of a request by the principal.
func WithPrincipal(ctx context.Context, principal access.Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, principal)
}

// PrincipalOf returns who made the request that ctx belongs to. There is none for what a control plane does by itself,
// and the zero principal sees every project.
func PrincipalOf(ctx context.Context) (access.Principal, bool) {
	principal, known := ctx.Value(principalKey{}).(access.Principal)
	return principal, known
}

// CheckProject returns an error unless the request's role holds in the project.
func CheckProject(ctx context.Context, project string) error {
	if principal, _ := PrincipalOf(ctx); !principal.Sees(project) {
		return Forbidden(fmt.Errorf("the token %s is for the project %q, and this is about %.70q",
			principal.Name, principal.Project, project))
	}
	return nil
}
