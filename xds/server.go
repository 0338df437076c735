package xds

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/grpc"

	"tappet/internal/observe/journal"
	"tappet/internal/spec"
	"tappet/xds/internal/ads"
)

// Hooks connect a Server to its owner. Only Authorize is required.
// They are called on a proxy's own stream with no lock held, so one that blocks delays that proxy.
type Hooks struct {
	// Log defaults to slog.Default.
	Log *slog.Logger
	// Authorize says whether the peer in ctx may be served as this proxy. Without it, every proxy is refused.
	Authorize func(ctx context.Context, proxy Proxy) error
	// Outranked says whether to disconnect a proxy that holds this version of the policy, so that it finds
	// a more recent server. The default never does.
	Outranked func(version int64) bool
	// Withhold says whether to send nothing to a proxy that has just connected, so that it keeps what it has.
	// It is asked again and again, until it says no. The default never withholds.
	Withhold func(FirstOffer) bool
	// Changed is called when Proxies would give another answer.
	Changed func()
	// Failed is called for each error that a proxy gave a caller. The tag is empty if the call had no known one.
	Failed func(tag, code string)
	// Credentials is called when a direct worker's platform begins to reject them, and when it accepts them again.
	Credentials func(worker string, rejected bool)
}

// FirstOffer is what a proxy would be sent first on its stream.
type FirstOffer struct {
	Proxy Proxy
	// Version is the policy's, and Held the one that the proxy came with, or zero.
	Version, Held int64
	// Waited is how long it has been connected.
	Waited time.Duration
}

func (h Hooks) withDefaults() Hooks {
	h.Log = cmp.Or(h.Log, slog.Default())
	if h.Authorize == nil {
		h.Log.Error(errNoAuthorize.Error())
		h.Authorize = func(context.Context, Proxy) error { return errNoAuthorize }
	}
	if h.Outranked == nil {
		h.Outranked = func(int64) bool { return false }
	}
	if h.Withhold == nil {
		h.Withhold = func(FirstOffer) bool { return false }
	}
	if h.Changed == nil {
		h.Changed = func() {}
	}
	if h.Failed == nil {
		h.Failed = func(string, string) {}
	}
	if h.Credentials == nil {
		h.Credentials = func(string, bool) {}
	}
	return h
}

var errNoAuthorize = errors.New("the xDS server has no Hooks.Authorize, so it refuses every proxy")

// ProxyStatus is how far one connected proxy has come.
type ProxyStatus struct {
	Proxy
	// Generation and Version are what it has acknowledged in full. They are zero until it has.
	Generation string `json:"generation"`
	Version    int64  `json:"version"`
	// Rejected is Envoy's reason, while it refuses what it was last sent.
	Rejected string `json:"rejected,omitempty"`
	// RejectedVersion is the version of the policy that it refuses.
	RejectedVersion int64 `json:"rejected_version,omitempty"`
	// Changing says that it has been sent part of another generation since it acknowledged Generation.
	Changing bool `json:"changing,omitempty"`
	// Withheld says that it has been sent nothing yet. Held is then the version that it came with.
	Withheld bool  `json:"withheld,omitempty"`
	Held     int64 `json:"held,omitempty"`
}

// Server is a delta ADS server. It is safe for concurrent use.
type Server struct {
	hooks   Hooks
	journal journal.Journal
	// rejected has the labels of the direct workers whose platform last rejected the credentials.
	rejected sync.Map

	mu      sync.Mutex
	configs map[spec.Role]*Config
	health  ads.Health
	// settled is the generation that every gateway was last known to hold.
	settled *Config
	// kept is nil until KeepWalksOf is called.
	kept *[]*Config
	// streams is in the order of Proxies.
	streams []*stream
}

// NewServer returns a server that keeps proxies waiting until it is given a Config.
func NewServer(hooks Hooks) *Server {
	return &Server{hooks: hooks.withDefaults(), configs: map[spec.Role]*Config{}}
}

// Register adds the services that proxies use.
func (s *Server) Register(server *grpc.Server) {
	discoveryv3.RegisterAggregatedDiscoveryServiceServer(server, discoveryService{server: s})
	accesslogv3.RegisterAccessLogServiceServer(server, reportService{server: s})
}

// ServeControllers adds a generation's walks to the controllers. Their older ones stay.
func (s *Server) ServeControllers(config *Config) {
	s.update(func() { s.configs[spec.RoleController] = config }, RoleController)
}

// ServeGateways moves the gateways' calls to a generation.
func (s *Server) ServeGateways(config *Config) {
	s.update(func() { s.configs[spec.RoleGateway] = config }, RoleGateway)
}

// Settled says that every gateway holds this generation, so that controllers may in time drop older walks.
func (s *Server) Settled(config *Config) { s.update(func() { s.settled = config }, RoleController) }

// Health holds addresses. A call's first round skips those that are failing their checks.
// Its second skips only those that are lost, which means that no control plane can reach them either.
type Health struct{ Failing, Lost map[string]bool }

// SetHealth tells every proxy at once. The server keeps the maps.
func (s *Server) SetHealth(health Health) {
	s.mu.Lock()
	held := s.health
	s.mu.Unlock()
	next := ads.Health{Failing: held.Failing.Become(health.Failing), Lost: held.Lost.Become(health.Lost)}
	if next != held {
		s.update(func() { s.health = next }, RoleGateway, RoleController)
	}
}

// update wakes the streams of the roles that the change concerns.
func (s *Server) update(change func(), concerned ...Role) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	for _, stream := range s.streams {
		if !slices.Contains(concerned, stream.published.Role) {
			continue
		}
		select {
		case stream.wake <- struct{}{}:
		default:
		}
	}
}

// Proxies lists the connected proxies by role and label.
func (s *Server) Proxies() []ProxyStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	proxies := slices.Grow([]ProxyStatus(nil), len(s.streams))
	for _, stream := range s.streams {
		proxies = append(proxies, stream.published)
	}
	return proxies
}

// add needs mu to be held, as does remove.
func (s *Server) add(added *stream) {
	i, _ := slices.BinarySearchFunc(s.streams, &added.published, func(other *stream, b *ProxyStatus) int {
		a := &other.published
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Label, b.Label), cmp.Compare(a.Listen, b.Listen))
	})
	s.streams = slices.Insert(s.streams, i, added)
}

func (s *Server) remove(removed *stream) {
	s.streams = slices.DeleteFunc(s.streams, func(other *stream) bool { return other == removed })
}
