package docker

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// callback listens on the engine's bridge, and takes connections from one container only.
type callback struct {
	net.Listener
	// address is what the container is told.
	address string
	// peer is set before the first Accept. Behind a virtual machine, every container seems to come from loopback.
	peer netip.Addr
	inVM bool
}

func (e *engine) listenForCallback(ctx context.Context) (*callback, error) {
	local, remote := "127.0.0.1", "host.docker.internal"
	if !e.inVM {
		gateway, err := e.gateway(ctx)
		if err != nil {
			return nil, err
		}
		local, remote = gateway.String(), gateway.String()
	}
	listener, err := (&net.ListenConfig{Control: bindAhead}).Listen(ctx, "tcp4", net.JoinHostPort(local, "0"))
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return &callback{Listener: listener, address: net.JoinHostPort(remote, port), inVM: e.inVM}, nil
}

func (e *engine) gateway(ctx context.Context) (netip.Addr, error) {
	bridge, err := e.api.NetworkInspect(ctx, network.NetworkBridge, client.NetworkInspectOptions{})
	if err != nil {
		return netip.Addr{}, err
	}
	for _, config := range bridge.Network.IPAM.Config {
		if config.Gateway.Is4() {
			return config.Gateway, nil
		} else if config.Subnet.Addr().Is4() {
			return config.Subnet.Masked().Addr().Next(), nil
		}
	}
	return netip.Addr{}, errors.New("the engine's bridge has no IPv4 address")
}

func (c *callback) Accept() (net.Conn, error) {
	for {
		conn, err := c.Listener.Accept()
		if err != nil || c.inVM || conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap() == c.peer {
			return conn, err
		}
		_ = conn.Close()
	}
}
