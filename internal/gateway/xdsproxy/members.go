package xdsproxy

import (
	"context"
	"crypto/tls"
	"net"

	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"

	"tappet/internal/gateway/pinger"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// watch pings the member behind an endpoint, for as long as some leg has it.
func (e *Endpoints) watch(leg, address string, endpoint *endpointv3.LbEndpoint) {
	m := e.members[address]
	if m == nil {
		ctx, stop := context.WithCancel(e.ctx)
		m = &member{legs: map[string]bool{}, stop: stop}
		e.members[address] = m
		go pinger.Watch(ctx, e.dialer(address, endpoint), func(silent bool) { e.setSilent(m, address, silent) })
	}
	if !m.legs[leg] {
		m.legs[leg] = true
		e.watched[leg] = append(e.watched[leg], address)
	}
}

func (e *Endpoints) dialer(address string, endpoint *endpointv3.LbEndpoint) pinger.Dialer {
	dial := new(net.Dialer).DialContext
	if own := e.options.Credentials; own != nil {
		role := spec.RoleController
		if wire.IsToWorker(fieldOf(endpoint, "offer").GetStringValue()) {
			role = spec.RoleWorker
		}
		dial = (&tls.Dialer{Config: own.ClientTLS(role)}).DialContext
	}
	return func(ctx context.Context) (net.Conn, error) { return dial(ctx, "tcp", address) }
}

func (e *Endpoints) setSilent(m *member, address string, silent bool) {
	if silent {
		e.options.Log.Warn("a member does not answer pings, so new calls go elsewhere", "address", address)
	} else {
		e.options.Log.Info("a member answers pings again", "address", address)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	m.silent = silent
	for leg := range m.legs {
		e.resend(leg)
	}
}
