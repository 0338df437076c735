package proxy

import (
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"tappet/internal/util/socket"
)

func TestHelperThatStopsServingIsReported(t *testing.T) {
	for _, broken := range []string{"picker", "chains"} {
		t.Run(broken, func(t *testing.T) {
			listeners := map[string]net.Listener{}
			for _, name := range []string{"picker", "chains"} {
				listener, err := socket.Listen(t.TempDir(), name)
				if err != nil {
					t.Fatal(err)
				}
				listeners[name] = listener
			}
			failed, stop := new(helpers).serve(listeners["picker"], listeners["chains"], slog.Default())
			defer stop()
			_ = listeners[broken].Close()
			select {
			case err := <-failed:
				if !strings.Contains(err.Error(), broken) {
					t.Errorf("the error does not name the server: %v", err)
				}
			case <-time.After(30 * time.Second):
				t.Error("no error was reported")
			}
		})
	}
}
