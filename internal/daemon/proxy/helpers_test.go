package proxy

import (
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"
)

func TestHelperThatStopsServingIsReported(t *testing.T) {
	for broken, want := range []string{"queue", "picker", "waiting room"} {
		t.Run(want, func(t *testing.T) {
			servers := (&helpers{events: &events{}}).servers(slog.Default())
			serve := servers[broken].serve
			servers[broken].serve = func(listener net.Listener) error {
				_ = listener.Close()
				return serve(listener)
			}
			failed, stop, err := serveAll(t.TempDir(), servers)
			if err != nil {
				t.Fatal(err)
			}
			defer stop()
			select {
			case err := <-failed:
				if !strings.Contains(err.Error(), want) {
					t.Errorf("the error does not name the server: %v", err)
				}
			case <-time.After(30 * time.Second):
				t.Error("no error was reported")
			}
		})
	}
}
