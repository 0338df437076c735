package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"tappet/internal/protocol/admin"
)

const defaultCalls, maxCalls = 50, 500

func callRoutes(plane Plane) []Route {
	calls := Answer(func(r *http.Request) (any, error) {
		limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(defaultCalls)))
		if err != nil || limit < 1 || limit > maxCalls {
			return nil, Invalid(fmt.Errorf("the limit is from 1 to %d calls", maxCalls))
		}
		query := admin.CallsQuery{
			ID:       r.URL.Query().Get("id"),
			Limit:    limit,
			UnderWay: r.URL.Query().Get("under_way") == "true",
		}
		return plane.Calls(r.Context(), query), nil
	})
	traffic := Answer(func(r *http.Request) (any, error) { return plane.Traffic(r.Context()), nil })
	return []Route{{"GET /v1/calls", ToRead, calls}, {"GET /v1/traffic", ToRead, traffic}}
}
