package consultest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports come from below the range that systems hand out themselves, so that no connection takes one during a restart.
const firstPort, portCount = 20000, 10000

var handedOut sync.Map

// freePort returns a port that is free for TCP and UDP, since gossip uses both, and never the same one twice.
func freePort() (port int, err error) {
	for range 100 {
		port = firstPort + rand.N(portCount)
		if _, used := handedOut.LoadOrStore(port, true); used {
			continue
		}
		if err = tryBind(net.JoinHostPort(loopback, fmt.Sprint(port))); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

func tryBind(address string) error {
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	return udp.Close()
}
