package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"tappet/internal/observe/audit"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// AccessPlane is the part of a Plane that has tokens, secrets, keys, admissions and the audit.
type AccessPlane interface {
	CreateToken(context.Context, admin.NewToken) (admin.CreatedToken, error)
	Tokens(context.Context) ([]access.Token, error)
	RevokeToken(ctx context.Context, name string) error
	SetSecret(context.Context, admin.SetSecret) (admin.Secret, error)
	Secrets(context.Context) ([]admin.Secret, error)
	DeleteSecret(ctx context.Context, project, name string) error
	RevokeKey(ctx context.Context, name string) (store.Entry, error)
	Invite(context.Context, admin.Invite) (admin.Invited, error)
	RevokeMember(context.Context, admin.RevokeMember) (admin.RevokeMember, error)
	Admissions(context.Context) (admin.Admissions, error)
	Records(context.Context) (access.Records, error)
	Audit(context.Context, audit.Query) (audit.Report, error)
	Actions(ctx context.Context, since time.Time) audit.ActionLog
}

func accessRoutes(plane AccessPlane) []Route {
	revokeToken := Answer(func(r *http.Request) (any, error) {
		return struct{}{}, plane.RevokeToken(r.Context(), r.PathValue("name"))
	})
	deleteSecret := Answer(func(r *http.Request) (any, error) {
		return struct{}{}, plane.DeleteSecret(r.Context(), r.URL.Query().Get("project"), r.PathValue("name"))
	})
	revokeKey := Answer(func(r *http.Request) (any, error) { return plane.RevokeKey(r.Context(), r.PathValue("name")) })
	actions := Answer(func(r *http.Request) (any, error) {
		since, err := time.Parse(time.RFC3339, r.URL.Query().Get("since"))
		if err != nil {
			return nil, Invalid(errors.New("since takes a time such as 2027-01-31T00:00:00Z"))
		}
		return plane.Actions(r.Context(), since), nil
	})
	return []Route{
		{"GET /v1/secrets", ToRead, listed(plane.Secrets)},
		{"POST /v1/audit", ToRead, Posted(plane.Audit)},
		{"POST /v1/secrets", toDeploy, Posted(plane.SetSecret)},
		{"DELETE /v1/secrets/{name}", toDeploy, deleteSecret},
		{"DELETE /v1/keys/{name}", toOperate, revokeKey},
		{"POST /v1/revocations", toOperate, Posted(plane.RevokeMember)},
		{"GET /v1/admissions", toOperate, listed(plane.Admissions)},
		{"GET /v1/actions", Needs{Role: access.Read}, actions},
		{"POST /v1/invitations", toAdmin, Posted(plane.Invite)},
		{"GET /v1/tokens", toAdmin, listed(plane.Tokens)},
		{"POST /v1/tokens", toAdmin, Posted(plane.CreateToken)},
		{"DELETE /v1/tokens/{name}", toAdmin, revokeToken},
		{"GET /v1/records", toAdmin, listed(plane.Records)},
	}
}

func listed[Out any](list func(context.Context) (Out, error)) http.Handler {
	return Answer(func(r *http.Request) (any, error) { return list(r.Context()) })
}
