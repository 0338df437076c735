package admin

import (
	"context"
	"net/http"
)

// Answer makes a route for another package, with the API's own guard, JSON and errors.
func (g Guard) Answer(do func(*http.Request) (any, error)) http.Handler { return g.protect(answer(do)) }

// Posted is Guard.Answer for a request with a JSON body.
func Posted[In, Out any](g Guard, do func(In) (Out, error)) http.Handler {
	return g.protect(posted(func(_ context.Context, request In) (Out, error) { return do(request) }))
}
