package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"tappet/internal/testbed"
)

func TestPrefixes(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", strings.Replace(r.URL.Query().Get("to"), "OWN", r.Host, 1))
		echo(w, r)
	}))
	defer server.Close()
	s := testbed.Up(t, files{"policy.yaml": only("native", "native") + only("front", "front") + only("direct", "direct"),
		"tappet.yaml": fmt.Sprintf(`
version: 1
workers:
  native: {}
  front: {platform: &platform {kind: knative, url: %[1]q}}
  direct: {direct: true, platform: *platform}
functions:
  strip: &f {url: %[1]q, platform: true}
  keep: {<<: *f, prefix: keep}
  rewrite: {<<: *f, prefix: rewrite}
  chain: {chain: [strip]}
gateway: {routes: [{path: "/api/{name}"}, {host: "{name}.example.com"}]}
`, server.URL+"/base")}.Dir(t))
	for _, tag := range []string{"native", "front", "direct"} {
		get := func(target string) testbed.Reply {
			r := request(t, "GET", "http://"+target, http.Header{"X-Tapp-Tag": {tag}, "X-Forwarded-Prefix": {"/forged"}})
			r.Header.Set("X-Forwarded-Host", "public")
			r.URL.Host = s.Address
			return s.Send(r)
		}
		for target, want := range map[string]string{
			"g/function/strip/a%2Fb?q":       "/base/a%2Fb?q [/function/strip]",
			"g/function/strip.openfaas-fn/a": "/base/a [/function/strip.openfaas-fn]",
			"g/api/strip/a":                  "/base/a [/api/strip]",
			"strip.example.com/a":            "/base/a []",
			"g/function/keep/a?q":            "/base/function/keep/a?q []",
			"g/function/keep?q":              "/base/function/keep?q []",
			"g/api/keep/":                    "/base/api/keep/ []",
			"keep.example.com/a":             "/base/a []",
			"g/api/chain/a":                  "/base/a [/api/chain]",
		} {
			seen := seenIn(t, get(target))
			if got := fmt.Sprint(seen.Target, " ", seen.Header["X-Forwarded-Prefix"]); got != want {
				t.Errorf("%s on %s: the function saw %s, want %s", target, tag, got, want)
			}
		}
		for location, want := range map[string]string{
			"/base/items/?a#b":           "/api/rewrite/items/?a#b",
			"/base":                      "/api/rewrite",
			"http://OWN/base/items/":     "/api/rewrite/items/",
			"HTTPS://g/base/items/":      "/api/rewrite/items/",
			"http://public/base/items/":  "/api/rewrite/items/",
			"//g/base?a":                 "/api/rewrite?a",
			"/api/rewrite/already":       "/api/rewrite/already",
			"/basement":                  "/basement",
			"items/":                     "items/",
			"https://elsewhere/base/x":   "https://elsewhere/base/x",
			"//elsewhere/base/x":         "//elsewhere/base/x",
			"mailto:someone@example.com": "mailto:someone@example.com",
		} {
			if got := get("g/api/rewrite?to=" + url.QueryEscape(location)).Header.Get("Location"); got != want {
				t.Errorf("%s on %s became %s, want %s", location, tag, got, want)
			}
		}
		if got := get("rewrite.example.com/?to=/base//elsewhere").Header.Get("Location"); got != "/elsewhere" {
			t.Errorf("on %s, a path became %s", tag, got)
		}
		if got := get("g/api/strip?to=/base/x").Header.Get("Location"); got != "/base/x" {
			t.Errorf("on %s, a Location became %s unasked", tag, got)
		}
	}
}

// The apps have the lines that docs/reference/web.md gives.
func TestFrameworks(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "npm")
	s := testbed.Up(t, files{
		"app.py": testdata(t, "app.py"), "app.js": testdata(t, "app.js"), "tappet.yaml": fmt.Sprintf(`
version: 1
functions:
  api: {command: [python3, app.py], env: {PYTHONPATH: %q}, start_timeout: 80s}
  shop: {command: [node, app.js], env: {NODE_PATH: %q}, prefix: rewrite, start_timeout: 80s}
`, pythonPackages(t, "fastapi==0.169.1 uvicorn==0.58.0"),
			installed(t, "npm install --prefix . --no-audit --no-fund express@5.3.0")+"/node_modules"),
	}.Dir(t))
	client := &http.Client{Transport: s.Transport}
	for path, want := range map[string]string{
		"/function/api/items":        "the items",
		"/function/api/docs":         "url: '/function/api/openapi.json'",
		"/function/api/openapi.json": `"url":"/function/api"`,
		"/function/shop/host":        s.Address,
		"/function/shop/old":         "the items",
	} {
		response, err := client.Do(request(t, "GET", "http://"+s.Address+path, nil))
		testbed.Must(t, err)
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("%s gave %s %s", path, response.Status, body)
		}
	}
}
