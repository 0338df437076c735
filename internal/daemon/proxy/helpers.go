package proxy

import (
	"google.golang.org/grpc"

	"tappet/internal/daemon"
	"tappet/internal/gateway/chain"
	"tappet/internal/gateway/picker"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/wire"
	"tappet/internal/util/socket"
)

// helpers are what a gateway's Envoy asks of its supervisor. Their sockets are in Envoy's private folder.
type helpers struct {
	picker picker.Picker
	chains *chain.Runner
}

func (s *supervisor) startHelpers(dir string, maxHeld int64) (stop func(), err error) {
	picks, err := socket.Listen(dir, wire.PickerSocket)
	if err != nil {
		return nil, err
	}
	chains, err := socket.Listen(dir, wire.ChainsSocket)
	if err != nil {
		_ = picks.Close()
		return nil, err
	}
	s.helpers = &helpers{chains: chain.New(socket.Dialer(dir, wire.StepsSocket), maxHeld)}
	pickServer, chainServer := grpc.NewServer(), daemon.NewServer(s.helpers.chains, s.Log)
	s.helpers.picker.Register(pickServer)
	go func() { _ = pickServer.Serve(picks) }()
	go func() { _ = chainServer.Serve(chains) }()
	return func() {
		pickServer.Stop()
		_ = chainServer.Close()
	}, nil
}

func (s *supervisor) obey(orders *link.Orders, _ bool) {
	s.drained.Store(orders.Drained)
	if s.helpers == nil {
		return
	}
	if orders.Catalog != nil {
		s.helpers.picker.SetPlans(orders.Catalog, orders.Picks)
		s.helpers.chains.Add(orders.Version, orders.Catalog)
	}
	s.helpers.picker.SetLatencies(orders.Latencies)
}
