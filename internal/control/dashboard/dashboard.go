// Package dashboard is the page at the admin address, and the routes that only it needs.
//
// The page's files hold no data, so they need no token. It decides nothing about placement: it draws what the
// reference interpreter says here.
package dashboard

import (
	"context"
	"embed"
	"io/fs"
	"net/http"

	"tappet/internal/control/api"
	"tappet/internal/protocol/admin"
	"tappet/internal/store"
	"tappet/policy"
)

// Plane is what the dashboard reads, beyond the admin API.
type Plane interface {
	Status() admin.Status
	InPlace() (*store.Release, *policy.Script, policy.Topology)
	Release(ctx context.Context, version int64) (store.Release, error)
	KeepsDeadInPlans() bool
}

//go:embed web
var web embed.FS

// contentPolicy lets the page reach only its own origin, and never turn a string into markup or code.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Around adds the page's files to the admin API.
func Around(adminAPI http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", adminAPI)
	mux.Handle("GET /{$}", file(func(*http.Request) string { return "index.html" }))
	mux.Handle("GET /dashboard/{path...}", file(func(r *http.Request) string { return r.PathValue("path") }))
	return mux
}

// Routes are those of the admin API that only the page needs.
func Routes(plane Plane) []api.Route {
	release := api.Answer(func(r *http.Request) (any, error) { return look(r.Context(), plane).summary(), nil })
	plan := api.Answer(func(r *http.Request) (any, error) {
		return look(r.Context(), plane).order(r.URL.Query().Get("tag"), r.URL.Query().Get("zone")), nil
	})
	whatIf := api.Posted(func(ctx context.Context, s supposition) ([]comparison, error) {
		return look(ctx, plane).suppose(s)
	})
	var memo verdictMemo
	verdicts := api.Posted(func(ctx context.Context, s supposition) (*verdicts, error) {
		return memo.of(look(ctx, plane), s), nil
	})
	version := api.Answer(func(r *http.Request) (any, error) { return describeVersion(r, plane) })
	return []api.Route{
		{Pattern: "GET /v1/dashboard/version", Needs: api.ToRead, Handler: version},
		{Pattern: "POST /v1/dashboard/verdicts", Needs: api.ToRead, Handler: verdicts},
		{Pattern: "GET /v1/dashboard/release", Needs: api.ToRead, Handler: release},
		{Pattern: "GET /v1/dashboard/plan", Needs: api.ToRead, Handler: plan},
		{Pattern: "POST /v1/dashboard/what-if", Needs: api.ToRead, Handler: whatIf},
	}
}

func file(name func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := "web/" + name(r)
		if info, err := fs.Stat(web, path); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeFileFS(w, r, web, path)
	})
}

// moment is the system as one request sees it.
type moment struct {
	release  *store.Release
	script   *policy.Script
	topology policy.Topology
	status   admin.Status
	// project is that of the request's token, if it has one.
	project          string
	keepsDeadInPlans bool
}

func look(ctx context.Context, plane Plane) moment {
	principal, _ := api.PrincipalOf(ctx)
	m := moment{status: plane.Status(), project: principal.Project, keepsDeadInPlans: plane.KeepsDeadInPlans()}
	if m.release, m.script, m.topology = plane.InPlace(); m.release == nil {
		m.release = &store.Release{}
		m.script, _ = policy.Parse()
	}
	m.release = seenBy(m.project, m.release)
	return m
}

func seenBy(project string, r *store.Release) *store.Release {
	if project == "" {
		return r
	}
	return &store.Release{Entry: r.Entry, Content: r.SeenBy(project)}
}
