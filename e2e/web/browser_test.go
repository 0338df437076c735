package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"tappet/internal/testbed"
	"tappet/internal/testbed/browserbed"
)

const fetchScript = `fetch(%q, %s).then(
  async reply => [reply.status, ...["x-tappet-error", "x-tappet-worker", "x-own"].map(h => reply.headers.get(h))].join(),
  () => "blocked",
).then(outcome => { window.outcome = outcome }); window.outcome = ""`

func TestChromiumCallsFromAnotherOrigin(t *testing.T) {
	t.Parallel()
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html></html>") })
	allowed, stranger := httptest.NewServer(page), httptest.NewServer(page)
	defer allowed.Close()
	defer stranger.Close()
	w := testbed.NewWitness(t)
	ran := make(chan string, 100)
	w.HandleFunc("/own", func(reply http.ResponseWriter, r *http.Request) {
		ran <- r.Method
		reply.Header().Set("X-Own", "mine")
	})
	config := `
max_body: 1KiB
functions: {f: {url: URL}, broken: {command: ["false"]}}
gateway: {keys: {web: {file: web.key}}, routes: {path: /api, function: f}, cors: {origins: [%q], %s}}`
	s := testbed.Up(t, project(w, fmt.Sprintf(config, allowed.URL, "")).Dir(t))
	ctx, cancel := context.WithTimeout(browserbed.Start(t), 2*testbed.Patience)
	defer cancel()
	fetch := func(origin, path, options, want string) {
		t.Helper()
		_, err := chromedp.Run(ctx, chromedp.Navigate(origin))
		testbed.Must(t, err)
		_, err = chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf(fetchScript, "http://"+s.Address+path, options)))
		testbed.Must(t, err)
		var got string
		testbed.Await(t, "the page's call to end", func() bool {
			got, err = chromedp.Run(ctx, chromedp.Evaluate[string]("window.outcome"))
			return err != nil || got != ""
		})
		if got != want {
			t.Errorf("%s with %s gave %q, want %q: %v", path, options, got, want, err)
		}
	}
	with := func(key, more string) string {
		return fmt.Sprintf(`{method: "PUT", headers: {authorization: "Bearer %s", "x-tapp-tag": "default"}, %s}`, key, more)
	}
	fetch(allowed.URL, "/function/f/own", with(webKey, ""), "200,,local,mine")
	fetch(allowed.URL, "/api/own", with(webKey, ""), "200,,local,mine")
	fetch(allowed.URL, "/function/f/own", "{}", "401,unauthenticated,,")
	fetch(allowed.URL, "/function/f/own", with(otherKey, ""), "401,unauthenticated,,")
	fetch(allowed.URL, "/function/nope", with(webKey, ""), "404,unknown_function,,")
	fetch(allowed.URL, "/function/broken", with(webKey, ""), "503,no_worker,,")
	fetch(allowed.URL, "/function/f", with(webKey, `body: "x".repeat(2000)`), "413,too_large,,")
	fetch(allowed.URL, "/function/f/own", with(webKey, `credentials: "include"`), "blocked")
	fetch(stranger.URL, "/function/f/own", with(webKey, ""), "blocked")
	s.Save(project(w, fmt.Sprintf(config, stranger.URL, "credentials: true")))
	fetch(stranger.URL, "/function/f/own?2", with(webKey, `credentials: "include"`), "200,,local,mine")
	fetch(allowed.URL, "/function/f/own?2", with(webKey, ""), "blocked")
	close(ran)
	var methods []string
	for method := range ran {
		methods = append(methods, method)
	}
	if got := strings.Join(methods, " "); got != "PUT PUT PUT" {
		t.Errorf("the function ran for %s", got)
	}
}

func TestOrigins(t *testing.T) {
	t.Parallel()
	s, w := up(t, `
functions: {f: {url: URL}}
gateway: {cors: {origins: ["https://*.example.com", "HTTPS://App.test:443/", "http://[::1]:3000"], max_age: 1h}}`)
	for origin, allowed := range map[string]bool{
		"https://a.example.com": true, "https://a.b.example.com": true, "https://app.test": true, "http://[::1]:3000": true,
		"https://example.com": false, "https://badexample.com": false, "https://a.example.com.test": false,
		"http://a.example.com": false, "https://a.example.com:8443": false, "https://a.exampleXcom": false, "null": false,
	} {
		header := http.Header{"Origin": {origin}, "Access-Control-Request-Method": {"PUT"}}
		reply := s.Do(call{Target: "f", Method: "OPTIONS", Header: header})
		granted := reply.Header.Get("Access-Control-Allow-Origin") == origin &&
			reply.Header.Get("Access-Control-Max-Age") == "3600"
		if granted != allowed || len(w.Runs(reply.ID)) > 0 {
			t.Errorf("%s: %s %v", origin, reply, reply.Header)
		}
	}
	// This is no preflight, and a cache must not give its reply to a page.
	if reply := s.Do(call{Target: "f", Method: "OPTIONS"}); reply.Worker == "" || reply.Header.Get("Vary") != "origin" {
		t.Error(reply, reply.Header)
	}
}
