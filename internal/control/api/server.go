// Package api serves the control plane's HTTP API. Its messages and its client are in protocol/admin.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/pprof"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"tappet/internal/observe/logs"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Plane is what the API drives.
type Plane interface {
	Status() admin.Status
	Await(ctx context.Context, done func(admin.Status) bool) (admin.Status, error)
	Apply(context.Context, admin.Apply) (store.Entry, error)
	History(context.Context) ([]store.Entry, error)
	Release(ctx context.Context, version int64) (store.Release, error)
	Drain(context.Context, admin.Drain) (admin.Drain, error)
	Logs(context.Context, logs.Query) (logs.Answer, error)
	Calls(ctx context.Context, id string, limit int) admin.Calls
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

// Handler serves the API, /metrics, /healthz and /readyz.
func Handler(plane Plane, metrics prometheus.Gatherer, guard Guard) http.Handler {
	api := http.NewServeMux()
	api.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	api.Handle("GET /v1/status", answer(func(r *http.Request) (any, error) {
		version, _ := strconv.ParseInt(r.URL.Query().Get("await"), 10, 64)
		ctx, cancel := context.WithTimeout(r.Context(), maxAwait)
		defer cancel()
		_, _ = plane.Await(ctx, func(s admin.Status) bool { return version == 0 || s.InEffect(version) })
		return plane.Status(), nil
	}))
	api.Handle("GET /v1/releases", answer(func(r *http.Request) (any, error) { return plane.History(r.Context()) }))
	api.Handle("GET /v1/releases/{version}", answer(func(r *http.Request) (any, error) {
		version, err := strconv.ParseInt(r.PathValue("version"), 10, 64)
		if err != nil {
			return nil, Invalid(errors.New("a version is a whole number"))
		}
		return plane.Release(r.Context(), version)
	}))
	api.Handle("POST /v1/releases", applyHandler(plane))
	api.Handle("POST /v1/drains", posted(plane.Drain))
	api.Handle("POST /v1/rollouts", posted(plane.MoveRollout))
	api.Handle("POST /v1/restarts", posted(plane.Restart))
	api.Handle("POST /v1/restores", posted(plane.Restore))
	api.Handle("POST /v1/restores/history", posted(plane.Backfill))
	api.Handle("POST /v1/logs", posted(plane.Logs))
	api.HandleFunc("GET /debug/pprof/", pprof.Index)
	api.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	addCallRoutes(api, plane)
	addCodeRoutes(api, plane)
	for _, role := range []spec.Role{spec.RoleWorker, spec.RoleController, spec.RoleGateway} {
		api.Handle("DELETE /v1/"+string(role)+"s/{label}", answer(func(r *http.Request) (any, error) {
			return struct{}{}, plane.Forget(r.Context(), role, r.PathValue("label"))
		}))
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
	mux.Handle("/", guard.protect(api))
	return mux
}

func posted[In, Out any](do func(context.Context, In) (Out, error)) http.Handler {
	return answer(func(r *http.Request) (any, error) {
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

func answer(do func(*http.Request) (any, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), admin.RequestTimeout)
		defer cancel()
		result, err := do(r.WithContext(ctx))
		if err != nil {
			status, code := classify(err)
			refuse(w, status, code, err.Error())
			return
		}
		writeJSON(w, http.StatusOK, result)
	})
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	writeJSON(w, status, wire.ErrorBody{Error: code, Message: message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
