package controlplane

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/control"
	"tappet/internal/store"
)

func TestTheFailureOfEitherListenerEndsTheControlPlane(t *testing.T) {
	for broken, want := range []string{"serve the admin API", "serve the other roles"} {
		var listeners [2]net.Listener
		for i := range listeners {
			var err error
			if listeners[i], err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
				t.Fatal(err)
			}
		}
		_ = listeners[broken].Close()
		log := slog.New(slog.DiscardHandler)
		plane := control.New(control.Options{Store: store.NewMemory(), Log: log, Metrics: prometheus.NewRegistry()})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		err := (&Admin{Listener: listeners[0]}).Serve(ctx, plane, listeners[1], http.NotFoundHandler(), log)
		if err == nil || !strings.Contains(err.Error(), want) || ctx.Err() != nil {
			t.Errorf("want %q at once, got %v", want, err)
		}
		cancel()
	}
}
