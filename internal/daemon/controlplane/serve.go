package controlplane

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"tappet/internal/control"
	"tappet/internal/daemon"
)

// Serve runs a control plane on its listener, and handler at the admin address, until ctx ends or either fails.
// A process with only one of the two would look alive, and be of no use.
func (a *Admin) Serve(
	ctx context.Context, plane *control.Plane, links net.Listener, handler http.Handler, log *slog.Logger,
) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	failed := make(chan error, 1)
	server := daemon.NewServer(handler, log)
	defer server.Close()
	daemon.ServeInBackground(server, a.Listener, func(err error) {
		failed <- fmt.Errorf("serve the admin API at %s: %w", a.URL, err)
		stop()
	})
	err := plane.Serve(ctx, links)
	select {
	case adminErr := <-failed:
		return errors.Join(adminErr, err)
	default:
		return err
	}
}
