package api

import (
	"context"
	"net/http"

	"tappet/internal/protocol/queued"
)

func queuedRoutes(plane Plane) []Route {
	actOnAll := func(action queued.Action) http.Handler {
		return Posted(func(ctx context.Context, query queued.Query) (queued.Answer, error) {
			query.Action = action
			return plane.Queued(ctx, query)
		})
	}
	act := func(action queued.Action) http.Handler {
		return Answer(func(r *http.Request) (any, error) {
			return plane.Queued(r.Context(), queued.Query{Action: action, ID: r.PathValue("id")})
		})
	}
	return []Route{
		{"POST /v1/queued", ToRead, actOnAll("")},
		{"POST /v1/queued/purge", toDeploy, actOnAll(queued.Purge)},
		{"GET /v1/queued/{id}", ToRead, act(queued.Show)},
		{"POST /v1/queued/{id}/retry", toDeploy, act(queued.Retry)},
		{"POST /v1/queued/{id}/cancel", toDeploy, act(queued.Cancel)},
		{"GET /v1/queued/{id}/result", toOperate, act(queued.Result)},
	}
}
