package controlplane

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/control"
	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// allowed has, for each route, the weakest role that may use it, and whether a project's token may.
// It is written apart from the routes, so that a change to either shows.
var allowed = map[string]api.Needs{
	"GET /metrics":                   {Role: "metrics"},
	"GET /v1/status":                 {Role: "read", Scoped: true},
	"GET /v1/releases":               {Role: "read", Scoped: true},
	"GET /v1/releases/{version}":     {Role: "read", Scoped: true},
	"POST /v1/logs":                  {Role: "read", Scoped: true},
	"GET /v1/calls":                  {Role: "read", Scoped: true},
	"GET /v1/traffic":                {Role: "read", Scoped: true},
	"GET /v1/secrets":                {Role: "read", Scoped: true},
	"POST /v1/audit":                 {Role: "read", Scoped: true},
	"GET /v1/dashboard/release":      {Role: "read", Scoped: true},
	"GET /v1/dashboard/plan":         {Role: "read", Scoped: true},
	"POST /v1/dashboard/what-if":     {Role: "read", Scoped: true},
	"GET /v1/dashboard/version":      {Role: "read", Scoped: true},
	"POST /v1/dashboard/verdicts":    {Role: "read", Scoped: true},
	"POST /v1/queued":                {Role: "read", Scoped: true},
	"POST /v1/queued/purge":          {Role: "deploy", Scoped: true},
	"GET /v1/queued/{id}":            {Role: "read", Scoped: true},
	"POST /v1/queued/{id}/retry":     {Role: "deploy", Scoped: true},
	"POST /v1/queued/{id}/cancel":    {Role: "deploy", Scoped: true},
	"GET /v1/queued/{id}/result":     {Role: "operate"},
	"GET /v1/actions":                {Role: "read"},
	"POST /v1/releases":              {Role: "deploy", Scoped: true},
	"POST /v1/rollouts":              {Role: "deploy", Scoped: true},
	"POST /v1/restarts":              {Role: "deploy", Scoped: true},
	"POST /v1/code/lacking":          {Role: "deploy", Scoped: true},
	"PUT /v1/code/{digest}":          {Role: "deploy", Scoped: true},
	"POST /v1/secrets":               {Role: "deploy", Scoped: true},
	"DELETE /v1/secrets/{name}":      {Role: "deploy", Scoped: true},
	"POST /v1/drains":                {Role: "operate"},
	"DELETE /v1/workers/{label}":     {Role: "operate"},
	"DELETE /v1/controllers/{label}": {Role: "operate"},
	"DELETE /v1/gateways/{label}":    {Role: "operate"},
	"DELETE /v1/keys/{name}":         {Role: "operate"},
	"POST /v1/revocations":           {Role: "operate"},
	"GET /v1/admissions":             {Role: "operate"},
	"POST /v1/invitations":           {Role: "admin"},
	"GET /v1/tokens":                 {Role: "admin"},
	"POST /v1/tokens":                {Role: "admin"},
	"DELETE /v1/tokens/{name}":       {Role: "admin"},
	"GET /v1/records":                {Role: "admin"},
	"GET /v1/code/{digest}":          {Role: "admin"},
	"POST /v1/restores":              {Role: "admin"},
	"POST /v1/restores/history":      {Role: "admin"},
	"GET /debug/pprof/":              {Role: "admin"},
	"GET /debug/pprof/profile":       {Role: "admin"},
}

// served is a control plane with the function "own" of the project red, and "theirs" of blue.
type served struct {
	t       *testing.T
	plane   *control.Plane
	handler http.Handler
}

func serve(t *testing.T) served {
	content := spec.Content{
		Script:    []source.File{{Name: "policy.yaml", Text: "- a: [{workers: [set: ]}]"}},
		Settings:  spec.DefaultSettings(),
		Functions: map[string]spec.Function{},
	}
	content.Settings.Projects = map[string]spec.Grant{}
	for name, project := range map[string]string{"own": "red", "theirs": "blue"} {
		f := spec.DefaultFunction()
		f.Image, f.Tag, f.Project, f.Tenant = "registry.example/f@sha256:"+strings.Repeat("0", 64), "a", project, project
		content.Functions[name] = f
		content.Settings.Projects[project] = spec.Grant{Tags: []string{"a"}}
	}
	releases := store.NewMemory()
	if _, err := releases.Commit(t.Context(), store.Release{Content: content}, 0); err != nil {
		t.Fatal(err)
	}
	registry := prometheus.NewRegistry()
	plane := control.New(control.Options{
		Store: releases, Supervised: true, Log: slog.New(slog.DiscardHandler), Metrics: registry,
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- plane.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	if _, err := plane.Await(t.Context(), func(s admin.Status) bool { return s.Version == 1 }); err != nil {
		t.Fatal(err)
	}
	return served{t, plane, (&Admin{Guard: api.Guard{Token: "start"}}).Handler(plane, registry)}
}

func (s served) newToken(role access.Role, project string) string {
	created, err := s.plane.CreateToken(s.t.Context(),
		admin.NewToken{Name: string(role) + project, Role: role, Project: project})
	if err != nil {
		s.t.Fatal(err)
	}
	return created.Secret
}

func (s served) status(token, pattern, body string) int {
	method, path, _ := strings.Cut(strings.NewReplacer("{", "", "}", "").Replace(pattern), " ")
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	if strings.HasSuffix(path, "/profile") {
		// It would otherwise take 30 seconds.
		cancel()
	}
	request := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	reply := httptest.NewRecorder()
	s.handler.ServeHTTP(reply, request)
	return reply.Code
}

func TestEveryRouteStatesItsRole(t *testing.T) {
	stated := map[string]api.Needs{}
	for _, route := range Routes(serve(t).plane, prometheus.NewRegistry()) {
		stated[route.Pattern] = route.Needs
		if !slices.Contains(access.Roles, route.Role) || route.Needs != allowed[route.Pattern] {
			t.Errorf("%s states %+v, and the table has %+v", route.Pattern, route.Needs, allowed[route.Pattern])
		}
	}
	if !maps.Equal(stated, allowed) {
		t.Error("the routes are not those of the table")
	}
}

func TestEveryRoleAgainstEveryRoute(t *testing.T) {
	s := serve(t)
	ranks := []access.Role{"metrics", "read", "deploy", "operate", "admin"}
	holders := []access.Principal{{Role: "read", Project: "red"}, {Role: "deploy", Project: "red"}}
	for _, role := range ranks {
		holders = append(holders, access.Principal{Role: role})
	}
	for _, holder := range holders {
		token := s.newToken(holder.Role, holder.Project)
		for pattern, needs := range allowed {
			want := slices.Index(ranks, holder.Role) >= slices.Index(ranks, needs.Role) && (holder.Project == "" || needs.Scoped)
			// The body is no JSON, so that a request which is let in changes nothing.
			got := s.status(token, pattern, "")
			if got == http.StatusUnauthorized || got == http.StatusNotFound || (got != http.StatusForbidden) != want {
				t.Errorf("%s as %s of %q: got %d, want it allowed: %v", pattern, holder.Role, holder.Project, got, want)
			}
		}
	}
	for pattern := range allowed {
		for _, token := range []string{"", "star", access.TokenPrefix + "UNKNOWN"} {
			if got := s.status(token, pattern, ""); got != http.StatusUnauthorized {
				t.Errorf("%s with the token %q: got %d", pattern, token, got)
			}
		}
	}
}

func TestAProjectsTokenStaysInItsProject(t *testing.T) {
	s := serve(t)
	token := s.newToken(access.Deploy, "red")
	for _, c := range []struct{ request, body string }{
		{"POST /v1/logs", `{"function": "FUNCTION"}`},
		{"POST /v1/restarts", `{"function": "FUNCTION"}`},
		{"POST /v1/rollouts", `{"function": "FUNCTION", "action": "abort"}`},
		{"POST /v1/queued", `{"project": "PROJECT", "limit": 1}`},
		{"POST /v1/audit", `{"project": "PROJECT"}`},
		{"POST /v1/secrets", `{"project": "PROJECT", "name": "s", "value": "eA=="}`},
		{"DELETE /v1/secrets/s?project=PROJECT", ""},
		{"POST /v1/releases", `{"project": "PROJECT", "if_version": 0}`},
	} {
		for _, target := range [][2]string{{"own", "red"}, {"theirs", "blue"}, {"theirs", "main"}} {
			fill := strings.NewReplacer("FUNCTION", target[0], "PROJECT", target[1]).Replace
			if got := s.status(token, fill(c.request), fill(c.body)); (got == http.StatusForbidden) != (target[1] != "red") {
				t.Errorf("%s %s: got %d", fill(c.request), fill(c.body), got)
			}
		}
	}
	operator := s.newToken(access.Operate, "")
	if got := s.status(operator, "POST /v1/revocations", `{"role": "worker", "label": "w"}`); got != http.StatusOK {
		t.Errorf("an operator's revocation got %d", got)
	}
	const readmit = `{"label": "w", "readmit": true}`
	byOperator := s.status(operator, "POST /v1/revocations", readmit)
	byAdmin := s.status("start", "POST /v1/revocations", readmit)
	if byOperator != http.StatusForbidden || byAdmin != http.StatusOK {
		t.Errorf("readmitting got %d from an operator, and %d from an admin", byOperator, byAdmin)
	}
}
