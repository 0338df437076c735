// Package xdsproxy stands in a supervisor, between its Envoy and the control planes, and passes on delta ADS.
//
// So the supervisor knows what its Envoy holds, with or without a control plane. It can also have Envoy skip
// endpoints, by sending them again as unhealthy. The control plane sees none of that.
package xdsproxy

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"

	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
)

type (
	request  = discoveryv3.DeltaDiscoveryRequest
	response = discoveryv3.DeltaDiscoveryResponse
)

// Options connect a Proxy to its supervisor.
type Options struct {
	// ControlPlanes returns their addresses. Credentials may be nil.
	ControlPlanes func() []string
	Credentials   *pki.Credentials
	// Listeners replace those that a control plane sends.
	Listeners []*discoveryv3.Resource
	// Routes is an encoded RouteConfiguration, which is merged into the calls' routes.
	Routes []byte
	// Room is nil for a controller.
	Room Room
	Log  *slog.Logger
}

// Proxy is safe for concurrent use.
type Proxy struct {
	discoveryv3.UnimplementedAggregatedDiscoveryServiceServer
	options Options
	*Endpoints
	// serving lets only one stream run at a time, and guards the rest.
	serving  sync.Mutex
	rooms    rooms
	rotation link.Rotation
}

// New returns a proxy that pings its Envoy's members until ctx ends.
func New(ctx context.Context, options Options) *Proxy {
	return &Proxy{
		options:   options,
		Endpoints: newEndpoints(ctx, options),
		rooms:     rooms{room: options.Room, log: options.Log},
	}
}

// Register adds the service that Envoy asks.
func (p *Proxy) Register(server *grpc.Server) {
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, p)
}

// DeltaAggregatedResources keeps Envoy's stream open while there is no control plane.
// It ends the stream when one is lost, since only a new stream has Envoy say what it holds.
func (p *Proxy) DeltaAggregatedResources(
	envoy discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer,
) error {
	p.serving.Lock()
	defer p.serving.Unlock()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancelCause(envoy.Context())
	defer stop(nil)
	requests := receive(ctx, stop, envoy.Recv)
	connected := make(chan controlStream)
	tasks.Go(func() { stop(p.connect(ctx, connected)) })

	s := session{Proxy: p, envoy: envoy, seen: map[string]bool{}}
	var responses <-chan *response
	for ctx.Err() == nil {
		var err error
		select {
		case r := <-requests:
			s.fromEnvoy(r)
		case r := <-responses:
			err = s.fromControlPlane(r)
		case s.control = <-connected:
			responses = receive(ctx, stop, s.control.Recv)
		case <-p.changed:
		case <-ctx.Done():
		}
		s.flushRequests()
		if err = cmp.Or(err, s.sendSkips()); err != nil {
			stop(err)
		}
	}
	return context.Cause(ctx)
}

func receive[T any](ctx context.Context, stop context.CancelCauseFunc, next func() (T, error)) <-chan T {
	messages := make(chan T)
	go func() {
		for {
			message, err := next()
			if err != nil {
				stop(err)
				return
			}
			select {
			case messages <- message:
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages
}

// session is one of Envoy's streams.
type session struct {
	*Proxy
	envoy discoveryv3.AggregatedDiscoveryService_DeltaAggregatedResourcesServer
	// control is nil until a control plane is found. Until then, requests wait in backlog.
	control controlStream
	backlog []*request
	// seen has the types that Envoy has asked for.
	seen map[string]bool
}

// ownNonce marks a response that no control plane sent.
const ownNonce = "supervisor"

func (s *session) fromEnvoy(r *request) {
	first := !s.seen[r.GetTypeUrl()]
	s.seen[r.GetTypeUrl()] = true
	if r.GetTypeUrl() == resource.EndpointType {
		s.requested(r, first)
	}
	s.rooms.requested(r, first)
	if r.GetResponseNonce() == ownNonce {
		r.ResponseNonce = ""
		r.ErrorDetail = nil
		if !first && len(r.GetResourceNamesSubscribe())+len(r.GetResourceNamesUnsubscribe()) == 0 {
			return
		}
	}
	s.backlog = append(s.backlog, r)
}

func (s *session) flushRequests() {
	if s.control == nil {
		return
	}
	for _, r := range s.backlog {
		// Recv gives the reason for a failure.
		_ = s.control.Send(r)
	}
	s.backlog = nil
}

func (s *session) fromControlPlane(r *response) error {
	switch r.GetTypeUrl() {
	case resource.EndpointType:
		s.pass(r)
	case resource.ListenerType:
		r.Resources = s.options.Listeners
		r.RemovedResources = nil
	case resource.RouteType:
		for _, routes := range r.GetResources() {
			if routes.GetName() == node.CallRoutes && routes.GetResource() != nil {
				// In protobuf's encoding, to append is to merge.
				routes.Resource.Value = slices.Concat(routes.Resource.Value, s.options.Routes)
			}
		}
	}
	s.rooms.sent(r)
	return s.envoy.Send(r)
}

func (s *session) sendSkips() error {
	if !s.seen[resource.EndpointType] {
		return nil
	}
	changed := s.takeChanged()
	if len(changed) == 0 {
		return nil
	}
	return s.envoy.Send(&response{TypeUrl: resource.EndpointType, Nonce: ownNonce, Resources: changed})
}
