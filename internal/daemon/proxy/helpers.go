package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"tappet/envoy"
	"tappet/internal/daemon"
	"tappet/internal/gateway/chain"
	"tappet/internal/gateway/picker"
	"tappet/internal/gateway/queue"
	"tappet/internal/gateway/quota"
	"tappet/internal/gateway/room"
	"tappet/internal/gateway/xdsproxy"
	"tappet/internal/observe/journal"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/queued"
	"tappet/internal/protocol/wire"
	"tappet/internal/util/socket"
	"tappet/xds"
)

// helpers are what a gateway's supervisor does for its Envoy's calls.
type helpers struct {
	picker picker.Picker
	chains *chain.Runner
	room   *room.Room
	quota  quota.Counter
	events *events
	// journal has the chains, and the calls that are waiting.
	journal *journal.Journal
}

func (h *helpers) describe(report *link.Report) {
	report.HasJournal = true
	report.Waiting = h.room.Waiting()
	h.events.describe(report)
}

func (h *helpers) answer(question *link.Question) (answer link.Answer) {
	if question.Journal != nil {
		answer.Answer = h.journal.Answer(*question.Journal, time.Now())
		if question.Journal.Last > 0 {
			answer.Skips = h.journal.Skips(time.Now())
		}
	}
	if question.Queued != nil {
		answer.Queued = []queued.Answer{h.events.answer(*question.Queued)}
	}
	return answer
}

// server is one that the supervisor runs for its Envoy, on a socket in Envoy's private folder.
type server struct {
	name, socket string
	serve        func(net.Listener) error
	stop         func()
}

func grpcServer(name, socket string, register func(*grpc.Server)) server {
	// Envoy pings the room, and says all that it holds in one message of xDS.
	s := grpc.NewServer(
		grpc.KeepaliveEnforcementPolicy(
			keepalive.EnforcementPolicy{MinTime: wire.PingInterval / 2, PermitWithoutStream: true}),
		grpc.MaxRecvMsgSize(link.MaxMessage),
	)
	register(s)
	return server{name, socket, s.Serve, s.Stop}
}

func (s *supervisor) startHelpers(
	options envoy.Options, queueOptions queue.Options, metrics prometheus.Registerer,
) (stop func(), err error) {
	listeners, err := xds.Listeners(options.Proxy)
	if err != nil {
		return nil, err
	}
	var proxy *xdsproxy.Proxy
	var servers []server
	proxyOptions := xdsproxy.Options{
		ControlPlanes: s.ControlPlanes, Credentials: s.Credentials, Log: s.Log,
		Listeners: listeners, Routes: xds.ListenerRoutes(options.Proxy),
	}
	if options.Proxy.HasRoom() {
		calls := &journal.Journal{}
		s.helpers = &helpers{
			journal: calls,
			chains:  chain.New(socket.Dialer(options.Dir, node.StepsSocket), options.MaxHeap/4, calls),
			events:  s.startEvents(queueOptions, options.Dir),
			room: room.New(room.Options{
				MaxBytes: options.MaxHeap / 2,
				Journal:  calls,
				Tickets:  ticketTransport(options.Dir),
				Skip:     func(legs []string) func() { return proxy.Skip(legs) },
				Silent:   func(address string) bool { return proxy.Silent(address) },
			}),
		}
		s.Link.Answer = s.helpers.answer
		metrics.MustRegister(s.helpers.room.Collectors()...)
		proxyOptions.Room = s.helpers.room
		servers = s.helpers.servers(s.Log)
	}
	pinging, stopPinging := context.WithCancel(context.Background())
	proxy = xdsproxy.New(pinging, proxyOptions)
	servers = append(servers, grpcServer("xDS", node.ControlSocket, proxy.Register))
	failed, stopServers, err := serveAll(options.Dir, servers)
	if err != nil {
		stopPinging()
		return nil, err
	}
	s.helperFailed = failed
	return func() {
		stopServers()
		stopPinging()
		if s.helpers != nil {
			s.helpers.events.close()
		}
	}, nil
}

func (h *helpers) servers(log *slog.Logger) []server {
	chains := daemon.NewServer(h.chains, log)
	calls := daemon.NewServer(h.events.queue, log)
	return []server{
		{"the queue", node.QueueSocket, calls.Serve, func() { _ = calls.Close() }},
		grpcServer("the picker", node.PickerSocket, h.picker.Register),
		grpcServer("the waiting room", node.RoomSocket, h.room.Register),
		grpcServer("the count of callers' calls", node.QuotaSocket, h.quota.Register),
		{"chains", node.ChainsSocket, chains.Serve, func() { _ = chains.Close() }},
	}
}

func ticketTransport(dir string) *http.Transport {
	transport := &http.Transport{
		DialContext:        socket.Dialer(dir, node.TicketsSocket),
		Protocols:          new(http.Protocols),
		DisableCompression: true,
		IdleConnTimeout:    time.Minute,
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return transport
}

// serveAll runs the servers until stop is called. If one ends before that, failed gets its error.
func serveAll(dir string, servers []server) (failed <-chan error, stop func(), err error) {
	failures := make(chan error, len(servers))
	stop = func() {
		for _, s := range servers {
			s.stop()
		}
	}
	for _, s := range servers {
		listener, err := socket.Listen(dir, s.socket)
		if err != nil {
			stop()
			return nil, nil, err
		}
		go func() {
			err := s.serve(listener)
			if err != nil && !errors.Is(err, grpc.ErrServerStopped) && !errors.Is(err, http.ErrServerClosed) {
				failures <- fmt.Errorf("serve %s: %w", s.name, err)
			}
		}()
	}
	return failures, stop, nil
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
	s.helpers.events.apply(desired)
	s.helpers.picker.SetLatencies(desired.Latencies)
}
