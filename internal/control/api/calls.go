package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
)

const defaultCalls, maxCalls = 50, 500

func callRoutes(plane Plane) []Route {
	calls := Answer(func(r *http.Request) (any, error) {
		limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(defaultCalls)))
		if err != nil || limit < 1 || limit > maxCalls {
			return nil, Invalid(fmt.Errorf("the limit is from 1 to %d calls", maxCalls))
		}
		return plane.Calls(r.Context(), r.URL.Query().Get("id"), limit), nil
	})
	traffic := Answer(func(r *http.Request) (any, error) { return plane.Traffic(r.Context()), nil })
	return []Route{{"GET /v1/calls", ToRead, calls}, {"GET /v1/traffic", ToRead, traffic}}
}
