package xds

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/xds/internal/ads"
)

// sweepInterval is how often a quiet stream looks for expired clusters, and calls Hooks.Outranked.
const sweepInterval = 2 * time.Second

// withholdInterval is how often Hooks.Withhold is asked again.
const withholdInterval = 50 * time.Millisecond

type discoveryService struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	server *Server
}

// stream is one proxy's connection. Only its own goroutine touches session, status and built.
type stream struct {
	server    *Server
	wake      chan struct{}
	session   *ads.Session
	status    ProxyStatus
	built     built
	reachable reachable
	began     time.Time
	// published is the status that Proxies lists. The server's mu guards it.
	published ProxyStatus
}

func (d discoveryService) DeltaAggregatedResources(
	conn discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer,
) error {
	first, err := conn.Recv()
	if err != nil {
		return err
	}
	proxy, err := d.server.admit(conn.Context(), first.GetNode())
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(conn.Context())
	defer stop(nil)
	s := &stream{server: d.server, wake: make(chan struct{}, 1), began: time.Now()}
	s.status = ProxyStatus{Proxy: proxy, Withheld: true}
	s.session = ads.NewSession(func(response *discoveryv3.DeltaDiscoveryResponse) {
		if err := conn.Send(response); err != nil {
			stop(err)
		}
	})
	requests := make(chan *discoveryv3.DeltaDiscoveryRequest, 1)
	requests <- first
	go func() {
		for {
			request, err := conn.Recv()
			if err != nil {
				stop(err)
				return
			}
			select {
			case requests <- request:
			case <-ctx.Done():
				return
			}
		}
	}()
	return s.run(ctx, requests)
}

func (s *Server) admit(ctx context.Context, node *corev3.Node) (Proxy, error) {
	proxy, err := proxyOf(node)
	if err == nil {
		err = s.hooks.Authorize(ctx, proxy)
	}
	if err != nil {
		return proxy, status.Error(codes.PermissionDenied, err.Error())
	}
	return proxy, nil
}

func proxyOf(node *corev3.Node) (proxy Proxy, err error) {
	text, err := json.Marshal(node.GetMetadata().AsMap())
	if err == nil {
		err = json.Unmarshal(text, &proxy)
	}
	if err != nil {
		return proxy, fmt.Errorf("read the node's metadata: %w", err)
	}
	return proxy, checkProxy(proxy)
}

func (s *stream) run(ctx context.Context, requests <-chan *discoveryv3.DeltaDiscoveryRequest) error {
	s.published = s.status
	s.publish(func() { s.server.add(s) })
	defer s.publish(func() { s.server.remove(s) })
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	for {
		var askAgain <-chan time.Time
		if s.status.Withheld {
			askAgain = time.After(withholdInterval)
		}
		select {
		case <-askAgain:
		case request := <-requests:
			s.session.Receive(request)
		case <-s.wake:
		case <-sweep.C:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if s.server.hooks.Outranked(s.session.PolicyVersion()) {
			return status.Error(codes.Unavailable, "this control plane is cut off from the store, and may be out of date")
		}
		s.advance()
	}
}

func (s *stream) advance() {
	s.server.mu.Lock()
	config, health, settled := s.server.configs[s.status.Role], s.server.health, s.server.settled
	kept := s.server.kept
	s.server.mu.Unlock()
	if s.status.Withheld && s.withholds(config) {
		return
	}
	next := s.status
	next.Withheld, next.Held = false, 0
	s.built = config.build(next.Proxy, s.built)
	target := ads.Target{
		Snapshot: s.built.snapshot, Health: health, Relays: next.Role == spec.RoleController, Unused: settled == config,
		LongerUploads: max(next.UploadTimeout-node.DefaultUploadTimeout, 0),
	}
	if target.Relays {
		target.Reachable = s.reachable.in(kept, next.Proxy, s.built)
	}
	if s.session.Advance(target, time.Now()) {
		next.Generation, next.Version = config.input.Generation, config.input.Version
		next.Changing = false
	} else if next.Generation != config.input.Generation {
		next.Changing = true
	}
	next.Rejected, next.RejectedVersion = s.session.Rejection(), 0
	if next.Rejected != "" {
		next.RejectedVersion = config.input.Version
	}
	if next.Rejected != "" && next.Rejected != s.status.Rejected {
		s.server.hooks.Log.Error("a proxy rejected its configuration, and keeps the old one",
			"proxy", next.Label, "reason", next.Rejected)
	}
	s.setStatus(next)
}

// withholds reports whether the proxy must go on waiting for its first configuration, which may be nil.
func (s *stream) withholds(config *Config) bool {
	next := s.status
	next.Held = s.session.PolicyVersion()
	if config != nil && !s.server.hooks.Withhold(FirstOffer{
		Proxy: next.Proxy, Version: config.input.Version, Held: next.Held, Waited: time.Since(s.began),
	}) {
		return false
	}
	s.setStatus(next)
	return true
}

func (s *stream) setStatus(next ProxyStatus) {
	if next != s.status {
		s.status = next
		s.publish(func() { s.published = next })
	}
}

func (s *stream) publish(change func()) {
	s.server.mu.Lock()
	change()
	s.server.mu.Unlock()
	s.server.hooks.Changed()
}
