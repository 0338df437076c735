package daemon

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/cli/version"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

// ControlAddress is where a control plane listens for the other roles unless a flag says otherwise.
const ControlAddress = "127.0.0.1:7071"

// MemberFlags are those of a role that follows a control plane.
type MemberFlags struct {
	Flags
	Control      []string
	DrainTimeout time.Duration
	join         string
}

// Add adds the flags to a command.
func (f *MemberFlags) Add(cmd *cobra.Command, listenDefault, listenUse string) {
	f.Flags.Add(cmd, listenDefault, listenUse)
	cmd.Flags().StringSliceVar(&f.Control, "control",
		nil, "control planes, as HOST:PORT (default: those in Consul, or else "+ControlAddress+")")
	cmd.Flags().StringVar(&f.join, "join", "",
		`a token from "tappet member invite", by which to fill --certs (default: `+joinVariable+")")
	cmd.Flags().DurationVar(&f.DrainTimeout, "drain-timeout",
		5*time.Minute, "how long running calls may take to finish after SIGTERM")
}

// CheckControl is the part of Resolve that opens nothing.
func (f *MemberFlags) CheckControl() error {
	for _, address := range f.Control {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return command.Usagef("--control takes HOST:PORT, not %q", address)
		}
	}
	return nil
}

// Resolve checks the flags.
func (f *MemberFlags) Resolve(cmd *cobra.Command, role spec.Role) (*Member, error) {
	if err := f.CheckControl(); err != nil {
		return nil, err
	}
	if err := f.Enrol(cmd.Context(), role); err != nil {
		return nil, err
	}
	self, err := f.Flags.Resolve(cmd, role, len(f.Control) == 0)
	if err != nil {
		return nil, err
	}
	self.Profile.Protocol = wire.Protocol
	m := &Member{Self: self, given: f.Control, profile: self.Profile, reprofiled: make(chan struct{}, 1)}
	if self.Peers == nil && len(m.given) == 0 {
		m.given = []string{ControlAddress}
	}
	m.Link = &link.Member{ControlPlanes: m.ControlPlanes, Credentials: self.Credentials, Log: self.Log}
	return m, nil
}

// Member is an invoker or a proxy: it finds the control planes, registers, and stays joined to one.
type Member struct {
	*Self
	Link *link.Member

	given      []string
	reprofiled chan struct{}
	ready      atomic.Bool

	mu      sync.Mutex
	found   []string
	profile spec.Profile
}

// ControlPlanes returns those that were given and those that Consul has listed lately.
func (m *Member) ControlPlanes() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.given, m.found))))
}

// CurrentProfile is the member's own, unless the control plane has replaced it.
func (m *Member) CurrentProfile() spec.Profile {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.profile
}

// Behaviour is what differs between members.
type Behaviour struct {
	// Address is where it takes calls.
	Address string
	// Describe adds to a report.
	Describe func(*link.Report)
	// Apply puts a desired state into effect. The profile may have changed with it.
	Apply func(desired *link.DesiredState, reprofiled bool)
}

// Join returns when ctx ends.
func (m *Member) Join(ctx context.Context, behaviour Behaviour) {
	command.Notify("", "waiting for a control plane")
	started := time.Now().UTC()
	build := version.Current()
	m.Link.Describe = func() link.Report {
		report := link.Report{Role: m.Role, Profile: m.CurrentProfile(), Address: behaviour.Address, Started: started}
		report.TappetVersion = build.Version
		report.Certificates = m.Credentials.Expiries()
		behaviour.Describe(&report)
		return report
	}
	f := &follower{Member: m, apply: behaviour.Apply, memory: openMemory(m.Self)}
	m.Link.Held = f.memory.release.Origin
	m.Link.Apply = f.follow
	var tasks sync.WaitGroup
	tasks.Go(func() { f.resume(ctx) })
	tasks.Go(func() { m.renewCertificate(ctx) })
	if m.Peers != nil {
		tasks.Go(func() {
			m.Peers.WatchControlPlanes(ctx, func(addresses []string) {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.found = addresses
			})
		})
	}
	m.Link.Run(ctx)
	tasks.Wait()
}

func (m *Member) reprofile(profile *spec.Profile) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if profile == nil || reflect.DeepEqual(*profile, m.profile) {
		return false
	}
	m.profile = *profile
	select {
	case m.reprofiled <- struct{}{}:
	default:
	}
	return true
}

// Announce says that the member has its configuration: on standard output, to systemd, and at /readyz.
func (m *Member) Announce(cmd *cobra.Command, format string, args ...any) {
	m.ready.Store(true)
	command.Ready(cmd, format, args...)
}

// ServeMetrics serves /metrics, /healthz and /readyz at the address in --metrics, if that is given.
func (m *Member) ServeMetrics(text string, metrics prometheus.Gatherer) (stop func(), err error) {
	if text == "" {
		return func() {}, nil
	}
	address, err := m.Permit("--metrics", text)
	if err != nil {
		return nil, err
	}
	listener, _, err := Listen("--metrics", address)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !m.ready.Load() {
			http.Error(w, "waiting for a control plane", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := NewServer(mux, m.Log)
	// Calls do not depend on it, so the role goes on.
	ServeInBackground(server, listener, func(err error) { m.Log.Error("cannot serve /metrics", "error", err) })
	return func() { _ = server.Close() }, nil
}

// Register keeps the member in Consul, if that is used, until ctx ends.
func (m *Member) Register(ctx context.Context, address string) {
	for m.Registrar != nil && ctx.Err() == nil {
		current, stop := context.WithCancel(ctx)
		go func() {
			select {
			case <-m.reprofiled:
				stop()
			case <-current.Done():
			}
		}()
		m.Registrar.Register(current, m.Role, m.CurrentProfile(), address)
		stop()
	}
}
