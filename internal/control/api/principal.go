package api

import "context"

// Principal is who makes an admin request, as the guard has established it. Nothing that the client claims is in it.
type Principal struct {
	// Name is "token" for the holder of the control plane's token, and "anonymous" where there is no token.
	Name string
}

type principalKey struct{}

// PrincipalOf returns who made the request that ctx belongs to. There is none for a change by "tappet up" itself.
func PrincipalOf(ctx context.Context) (Principal, bool) {
	principal, known := ctx.Value(principalKey{}).(Principal)
	return principal, known
}

// principal is that of a request which the guard has let through.
func (g Guard) principal() Principal {
	if g.Token == "" {
		return Principal{Name: "anonymous"}
	}
	return Principal{Name: "token"}
}
