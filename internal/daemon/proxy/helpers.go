package proxy

import (
	"google.golang.org/grpc"

	"tappet/internal/daemon"
	"tappet/internal/gateway/chain"
	"tappet/internal/gateway/picker"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/util/socket"
)

// helpers are what a gateway's Envoy asks of its supervisor. Their sockets are in Envoy's private folder.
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
	pickServer, chainServer := grpc.NewServer(), daemon.NewServer(s.helpers.chains, s.Log)
	s.helpers.picker.Register(pickServer)
	go func() { _ = pickServer.Serve(picks) }()
	go func() { _ = chainServer.Serve(chains) }()
	return func() {
		pickServer.Stop()
		_ = chainServer.Close()
	}, nil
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
