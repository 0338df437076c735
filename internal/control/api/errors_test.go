package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"tappet/internal/protocol/wire"
	"tappet/internal/store"
)

func TestOnlyTheStoresErrorsAreBlamedOnIt(t *testing.T) {
	cause := errors.New("why")
	for want, err := range map[string]error{
		"400 invalid":      Invalid(cause),
		"404 no_version":   StoreFailed(store.ErrNoVersion),
		"409 conflict":     StoreFailed(store.ErrConflict),
		"503 store_failed": StoreFailed(cause),
		"503 not_ready":    NotReady(cause),
		"500 internal":     cause,
	} {
		reply := httptest.NewRecorder()
		Answer(func(*http.Request) (any, error) { return nil, err }).ServeHTTP(reply, httptest.NewRequest("GET", "/", nil))
		var body wire.ErrorBody
		_ = json.Unmarshal(reply.Body.Bytes(), &body)
		if got := fmt.Sprint(reply.Code, " ", body.Error); got != want || body.Message != err.Error() {
			t.Errorf("got %s with %q, want %s", got, body.Message, want)
		}
	}
}
