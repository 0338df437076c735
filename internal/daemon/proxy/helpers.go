package proxy

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"google.golang.org/grpc"

	"tappet/internal/daemon"
	"tappet/internal/gateway/chain"
	"tappet/internal/gateway/picker"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/util/socket"
)

// helpers are the servers that a gateway's supervisor runs for its Envoy. Their sockets are in Envoy's private folder.
type helpers struct {
	picker picker.Picker
	chains *chain.Runner
}

func (s *supervisor) startHelpers(dir string, maxHeld int64) (stop func(), err error) {
	picks, err := socket.Listen(dir, node.PickerSocket)
	if err != nil {
		return nil, err
	}
	chains, err := socket.Listen(dir, node.ChainsSocket)
	if err != nil {
		_ = picks.Close()
		return nil, err
	}
	s.helpers = &helpers{chains: chain.New(socket.Dialer(dir, node.StepsSocket), maxHeld)}
	s.helperFailed, stop = s.helpers.serve(picks, chains, s.Log)
	return stop, nil
}

// serve runs both servers until stop is called. If one ends before that, failed gets its error.
func (h *helpers) serve(picks, chains net.Listener, log *slog.Logger) (failed <-chan error, stop func()) {
	pickServer := grpc.NewServer()
	h.picker.Register(pickServer)
	chainServer := daemon.NewServer(h.chains, log)
	failures := make(chan error, 2)
	go func() {
		if err := pickServer.Serve(picks); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			failures <- fmt.Errorf("serve the picker: %w", err)
		}
	}()
	go func() {
		if err := chainServer.Serve(chains); !errors.Is(err, http.ErrServerClosed) {
			failures <- fmt.Errorf("serve chains: %w", err)
		}
	}()
	return failures, func() {
		pickServer.Stop()
		_ = chainServer.Close()
	}
}

func (s *supervisor) apply(desired *link.DesiredState, _ bool) {
	s.drained.Store(desired.Drained)
	if s.helpers == nil {
		return
	}
	if desired.Catalog != nil {
		s.helpers.picker.SetPlans(desired.Catalog, desired.Picks)
		s.helpers.chains.Add(desired.Version, desired.Catalog)
	}
	s.helpers.picker.SetLatencies(desired.Latencies)
}
