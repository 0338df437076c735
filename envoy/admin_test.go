package envoy

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tappet/envoy/internal/bootstrap"
	"tappet/internal/util/socket"
)

const timeout = 30 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(time.Millisecond) {
		if time.Since(began) > timeout {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// newProxy returns a Proxy whose Envoy is a shell script.
func newProxy(t *testing.T, role Role, script string) *Proxy {
	binary := filepath.Join(t.TempDir(), "envoy")
	must(t, os.WriteFile(binary, []byte("#!/bin/sh\n"+script), 0o700))
	p, err := New(Options{Binary: binary, Dir: t.TempDir(), Proxy: Node{Role: role}, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	return p
}

// fakeAdmin stands for Envoy's admin interface, since a real one cannot be made to fail on demand.
type fakeAdmin struct {
	// failing is the start of the paths whose requests fail. It is nil when none do.
	failing         atomic.Pointer[string]
	calls, failures atomic.Int64
	// connections is how many idle ones are open. One is closed each time that they are counted.
	connections atomic.Int64
	draining    atomic.Bool
}

func (a *fakeAdmin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch failing := a.failing.Load(); {
	case failing != nil && strings.HasPrefix(r.URL.Path, *failing):
		if a.failures.Add(1)%2 == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == "/drain_listeners":
		a.draining.Store(true)
	case strings.Contains(r.FormValue("filter"), "downstream_cx_active") && a.connections.Load() > 0:
		fmt.Fprintf(w, "connections: %d\n", a.connections.Add(-1))
	default:
		fmt.Fprintf(w, "%s: %d\n", strings.Trim(r.FormValue("filter"), "^$"), a.calls.Load())
	}
}

// runWithOneCall runs a proxy that has a call under way, and whose admin requests for these paths fail.
func runWithOneCall(t *testing.T, role Role, failing string) (*Proxy, *fakeAdmin) {
	p := newProxy(t, role, "exec sleep 600")
	admin := new(fakeAdmin)
	admin.calls.Store(1)
	admin.failing.Store(&failing)
	listener, err := socket.Listen(p.options.Dir, bootstrap.AdminSocket)
	must(t, err)
	server := &http.Server{Handler: admin}
	go func() { _ = server.Serve(listener) }()
	ended := make(chan error)
	go func() { ended <- p.Run(t.Context()) }()
	t.Cleanup(func() {
		_ = server.Close()
		must(t, <-ended)
	})
	await(t, "Envoy to run", func() bool { return p.running() != nil })
	return p, admin
}

func startDrain(ctx context.Context, p *Proxy) (returned func() bool) {
	var done atomic.Bool
	go func() {
		p.Drain(ctx)
		done.Store(true)
	}()
	return done.Load
}

func TestDrainOutlastsAdminErrors(t *testing.T) {
	for _, role := range []Role{RoleGateway, RoleController} {
		for _, failing := range []string{"/drain_listeners", "/stats"} {
			t.Run(string(role)+failing, func(t *testing.T) {
				t.Parallel()
				p, admin := runWithOneCall(t, role, failing)
				returned := startDrain(t.Context(), p)
				await(t, "retries", func() bool { return admin.failures.Load() >= 5 || returned() })
				if returned() || p.Idle(t.Context()) {
					t.Fatal("an error was taken to mean that there are no calls")
				}
				admin.failing.Store(nil)
				admin.calls.Store(0)
				await(t, "Drain to return", returned)
				if !admin.draining.Load() {
					t.Error("Envoy was never told to drain")
				}
			})
		}
	}
}

func TestGatewayDrainsUntilCallersHaveUsedUpTheirConnections(t *testing.T) {
	p, admin := runWithOneCall(t, RoleGateway, "/nothing")
	admin.calls.Store(0)
	admin.connections.Store(10)
	p.Drain(t.Context())
	if open := admin.connections.Load(); open > 0 {
		t.Errorf("Drain returned while callers were still using %d connections", open)
	}
}

func TestDrainEndsWithEnvoyOrItsContext(t *testing.T) {
	p, admin := runWithOneCall(t, RoleController, "/")
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := startDrain(ctx, p)
	orphaned := startDrain(t.Context(), p)
	await(t, "a failed request", func() bool { return admin.failures.Load() > 0 })
	cancel()
	await(t, "Drain to end with its context", cancelled)

	p.running().Signal(syscall.SIGKILL)
	await(t, "a dead Envoy to be idle", func() bool { return p.Idle(t.Context()) })
	await(t, "Drain to end with Envoy", orphaned)
	await(t, "Drain to return with no Envoy", startDrain(t.Context(), newProxy(t, RoleGateway, "")))
}

func TestRunGivesUpOnlyOnARejectedConfiguration(t *testing.T) {
	if err := newProxy(t, RoleGateway, "exit 1").Run(t.Context()); err == nil {
		t.Error("Run did not report that Envoy cannot start")
	}
	p := newProxy(t, RoleGateway, "test -e crashed && exit 1; touch crashed; exit 2")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- p.Run(ctx) }()
	await(t, "a restart after a crash", func() bool {
		process := p.process.Load()
		return len(ended) > 0 ||
			process != nil && p.running() == nil && p.process.Load() == process && process.ExitCode() == 1
	})
	cancel()
	must(t, <-ended)
}
