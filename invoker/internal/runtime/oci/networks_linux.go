package oci

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"tappet/invoker/internal/host/network"
)

// networks keeps one ready, since any function can use it. None is used twice.
type networks struct {
	subnet  netip.Prefix
	filling sync.Mutex

	mu     sync.Mutex
	spare  *network.Network
	closed bool
}

func (n *networks) take(ctx context.Context) (*network.Network, error) {
	n.mu.Lock()
	spare := n.spare
	n.spare = nil
	n.mu.Unlock()
	if spare != nil {
		return spare, nil
	}
	return network.New(ctx, n.subnet)
}

// refillSoon waits a moment, to leave the CPU to the container that has just started.
func (n *networks) refillSoon() { time.AfterFunc(50*time.Millisecond, n.refill) }

func (n *networks) refill() {
	n.filling.Lock()
	defer n.filling.Unlock()
	n.mu.Lock()
	wanted := n.spare == nil && !n.closed
	n.mu.Unlock()
	if !wanted {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	// A failure shows when a container needs a network.
	spare, _ := network.New(ctx, n.subnet)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.spare = spare
}

func (n *networks) close() {
	n.filling.Lock()
	defer n.filling.Unlock()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	if n.spare != nil {
		n.spare.Close()
	}
}
