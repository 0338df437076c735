package control

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/internal/control/allocate"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/xds"
)

// share is what a control plane tells its peers: who is connected to it, and what they hold.
type share struct {
	Version int64 `json:"version"`
	// Fresh says that it serves, and is in touch with discovery.
	Fresh   bool              `json:"fresh"`
	Members []*link.Report    `json:"members"`
	Proxies []xds.ProxyStatus `json:"proxies"`
	// CanAllocate says that it could lead the allocation, and Allocation is its last round if it does.
	CanAllocate bool             `json:"can_allocate,omitempty"`
	Allocation  *allocate.Result `json:"allocation,omitempty"`

	// since is when the stream that brought it began.
	since time.Time
}

const shareMethod link.Method[struct{}, share] = "Share"

func (p *Plane) admitPeer(ctx context.Context) error {
	if identity, err := p.peerIdentity(ctx); err != nil || identity != nil && identity.Role != spec.RoleControl {
		return status.Error(codes.PermissionDenied, "only a control plane may ask for this")
	}
	return nil
}

func (p *Plane) share(conn grpc.BidiStreamingServer[struct{}, share]) error {
	if err := p.admitPeer(conn.Context()); err != nil {
		return err
	}
	heartbeat := time.NewTicker(link.Heartbeat)
	defer heartbeat.Stop()
	for {
		p.mu.Lock()
		message := share{
			Version: p.version(),
			Fresh:   p.target != nil && !p.topology.Stale,
			Members: slices.Collect(
				maps.Values(p.roster.own),
			),
			Proxies:     p.xds.Proxies(),
			CanAllocate: p.canAllocate,
			Allocation:  p.allocated,
		}
		changed := p.news.wait()
		p.mu.Unlock()
		if err := conn.Send(&message); err != nil {
			return err
		}
		// Acknowledgements come in crowds, and a short pause sends them together.
		time.Sleep(2 * time.Millisecond)
		select {
		case <-changed:
		case <-heartbeat.C:
		case <-conn.Context().Done():
			return nil
		}
	}
}

func (p *Plane) version() int64 {
	if p.target == nil {
		return 0
	}
	return p.target.release.Version
}

func (p *Plane) followPeers(ctx context.Context) {
	var followers sync.WaitGroup
	defer followers.Wait()
	stops := map[string]context.CancelFunc{}
	p.options.Peers(ctx, func(addresses []string) {
		for address, stop := range stops {
			if !slices.Contains(addresses, address) {
				stop()
				delete(stops, address)
			}
		}
		for _, address := range addresses {
			if address != p.options.Address && stops[address] == nil {
				peerCtx, stop := context.WithCancel(ctx)
				stops[address] = stop
				followers.Go(func() { p.followPeer(peerCtx, address) })
			}
		}
	})
}

func (p *Plane) followPeer(ctx context.Context, address string) {
	for complained := false; ctx.Err() == nil; {
		began := time.Now()
		err := shareMethod.Converse(
			ctx,
			address,
			p.options.Credentials,
			link.Conversation[struct{}, share]{Receive: func(s *share) error {
				complained, s.since = false, began
				p.change(func() {
					p.roster.peers[address] = s
					if s.Allocation != nil {
						p.orders.fire()
					}
				})
				return nil
			}},
		)
		p.change(func() { delete(p.roster.peers, address) })
		if ctx.Err() == nil && !complained {
			complained = true
			p.options.Log.Warn("no link to another control plane; still trying", "address", address, "error", err)
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

func (p *Plane) outranked(heldVersion int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.isOutranked(heldVersion)
}

// reunionGrace is how long a peer that was out of reach gets to hear of our side's members again.
const reunionGrace = 10 * time.Second

// isOutranked reports whether somebody who holds this version is better off without us: we are cut off from
// discovery, and would take it back to an older policy or keep it from a peer that is not cut off.
func (p *Plane) isOutranked(heldVersion int64) bool {
	if !p.topology.Stale || heldVersion == 0 {
		return false
	}
	for _, peer := range p.roster.peers {
		if peer.Fresh && time.Since(peer.since) > reunionGrace {
			return true
		}
	}
	return heldVersion > p.version()
}
