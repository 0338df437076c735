package api

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestGuard(t *testing.T) {
	open, locked := Guard{Loopback: true}, Guard{Token: "secret"}
	for _, c := range []struct {
		guard               Guard
		host, header, value string
		want                int
	}{
		{open, "127.0.0.1:7070", "Accept", "*/*", 200},
		{open, "localhost:7070", "Accept", "*/*", 200},
		{open, "rebound.example:7070", "Accept", "*/*", 403},
		{open, "127.0.0.1:7070", "Origin", "http://page.example", 403},
		{locked, "tappet.example", "Authorization", "Bearer secret", 200},
		{locked, "tappet.example", "Authorization", "Bearer secre", 401},
		{locked, "127.0.0.1:7070", "Accept", "*/*", 401},
	} {
		request, reply := httptest.NewRequest(http.MethodPost, "http://"+c.host+"/v1/releases", nil), httptest.NewRecorder()
		request.Header.Set(c.header, c.value)
		c.guard.protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(reply, request)
		if reply.Code != c.want {
			t.Errorf("%s with %s: %s gave %d, want %d", c.host, c.header, c.value, reply.Code, c.want)
		}
	}
}

func TestARequestCarriesItsPrincipal(t *testing.T) {
	for want, guard := range map[string]Guard{"anonymous": {}, "token": {Token: "secret"}} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("Authorization", "Bearer secret")
		var got Principal
		guard.Answer(func(r *http.Request) (any, error) {
			got, _ = PrincipalOf(r.Context())
			return nil, nil
		}).ServeHTTP(httptest.NewRecorder(), request)
		if got.Name != want {
			t.Errorf("got %q, want %q", got.Name, want)
		}
	}
}
