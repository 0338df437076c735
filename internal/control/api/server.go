// Package api serves the control plane's HTTP API. Its messages and its client are in protocol/admin.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tappet/internal/observe/logs"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Plane is what the API drives. Its methods keep a project's token to its project, but for History and Release.
type Plane interface {
	Keeper
	AccessPlane
	// Owns returns a test of whether a function is in a project that the request may see.
	Owns(context.Context) func(function string) bool
	Status() admin.Status
	Await(ctx context.Context, done func(admin.Status) bool) (admin.Status, error)
	Apply(context.Context, admin.Apply) (store.Entry, error)
	History(context.Context) ([]store.Entry, error)
	Release(ctx context.Context, version int64) (store.Release, error)
	Drain(context.Context, admin.Drain) (admin.Drain, error)
	Logs(context.Context, logs.Query) (logs.Answer, error)
	Calls(context.Context, admin.CallsQuery) admin.Calls
	Queued(context.Context, queued.Query) (queued.Answer, error)
	Traffic(context.Context) admin.Traffic
	Forget(ctx context.Context, role spec.Role, label string) error
	MoveRollout(context.Context, admin.MoveRollout) (store.Entry, error)
	Restart(context.Context, admin.Restart) (admin.Restarted, error)
	Restore(context.Context, admin.Restore) (store.Entry, error)
	Backfill(context.Context, store.Release) (bool, error)
	LackingCode(context.Context, admin.Digests) (admin.Digests, error)
	PutCode(digest string, content io.Reader) error
	OpenCode(ctx context.Context, manifest, digest string) (io.ReadCloser, error)
}

const (
	// maxRequest holds a script and a tappet.yaml of the largest size, as JSON.
	maxRequest = 64 << 20
	// maxAwait bounds one wait for a version. A client that wants longer asks again.
	maxAwait = time.Second
)

// Routes lists all of the API that needs a token.
func Routes(plane Plane, metrics prometheus.Gatherer) []Route {
	scrape := promhttp.HandlerFor(metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	routes := []Route{
		{"GET /metrics", toScrape, scrape},
		{"GET /v1/status", ToRead, Answer(func(r *http.Request) (any, error) { return status(plane, r), nil })},
		{"POST /v1/logs", ToRead, Posted(plane.Logs)},
		{"POST /v1/rollouts", toDeploy, Posted(plane.MoveRollout)},
		{"POST /v1/restarts", toDeploy, Posted(plane.Restart)},
		{"POST /v1/drains", toOperate, Posted(plane.Drain)},
		{"POST /v1/restores", toAdmin, Posted(plane.Restore)},
		{"POST /v1/restores/history", toAdmin, Posted(plane.Backfill)},
		{"GET /debug/pprof/", toAdmin, http.HandlerFunc(pprof.Index)},
		{"GET /debug/pprof/profile", toAdmin, http.HandlerFunc(pprof.Profile)},
	}
	for _, role := range []spec.Role{spec.RoleWorker, spec.RoleController, spec.RoleGateway} {
		forget := Answer(func(r *http.Request) (any, error) {
			return struct{}{}, plane.Forget(r.Context(), role, r.PathValue("label"))
		})
		routes = append(routes, Route{"DELETE /v1/" + string(role) + "s/{label}", toOperate, forget})
	}
	return slices.Concat(routes, releaseRoutes(plane), callRoutes(plane), codeRoutes(plane), accessRoutes(plane),
		queuedRoutes(plane))
}

func status(plane Plane, r *http.Request) admin.Status {
	version, _ := strconv.ParseInt(r.URL.Query().Get("await"), 10, 64)
	principal, _ := PrincipalOf(r.Context())
	seen := func(all admin.Status) admin.Status {
		if principal.Project != "" {
			all = all.SeenBy(plane.Owns(r.Context()))
		}
		all.Caller = &principal
		return all
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxAwait)
	defer cancel()
	_, _ = plane.Await(ctx, func(s admin.Status) bool { return version == 0 || seen(s).InEffect(version) })
	return seen(plane.Status())
}

// Handler serves the routes behind the guard, and /healthz and /readyz to anybody.
func Handler(plane Plane, guard Guard, routes []Route) http.Handler {
	api := http.NewServeMux()
	for _, route := range routes {
		api.Handle(route.Pattern, route.guarded())
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if plane.Status().Ready {
			fmt.Fprintln(w, "ok")
		} else {
			http.Error(w, "no configuration has been rolled out yet", http.StatusServiceUnavailable)
		}
	})
	mux.Handle("/", (&gate{Guard: guard, keeper: plane}).protect(api))
	return mux
}

// Posted is Answer for a request with a JSON body.
func Posted[In, Out any](do func(context.Context, In) (Out, error)) http.Handler {
	return Answer(func(r *http.Request) (any, error) {
		var request In
		if err := decodeStrictly(http.MaxBytesReader(nil, r.Body, maxRequest), &request); err != nil {
			return nil, err
		}
		return do(r.Context(), request)
	})
}

// decodeStrictly refuses a field that we do not know.
// It comes from a newer client, and dropping it would store something else than was meant.
func decodeStrictly(r io.Reader, into any) error {
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return Invalid(fmt.Errorf("read the request: %w", err))
	}
	return nil
}

// Answer makes a route's handler, with the API's JSON and errors.
func Answer(do func(*http.Request) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), admin.RequestTimeout)
		defer cancel()
		result, err := do(r.WithContext(ctx))
		if err != nil {
			refuse(w, err)
			return
		}
		writeJSON(w, http.StatusOK, result)
	})
}

func refuse(w http.ResponseWriter, err error) {
	status, code := classify(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, status, wire.ErrorBody{Error: code, Message: err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
