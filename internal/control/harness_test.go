package control

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"tappet/discovery"
	"tappet/internal/control/lastgood"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/testbed/simproxy"
	"tappet/internal/util/backoff"
)

// system is control planes and their members in one process, over real gRPC on a network in memory, on a fake clock.
// Members are link.Member, as in production. Envoys are simulated.
type system struct {
	t         *testing.T
	ctx       context.Context
	tasks     sync.WaitGroup
	listeners sync.Map
	store     store.Store
	ports     int
}

func inProcess(t *testing.T, test func(*testing.T, *system)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &system{t: t, store: store.NewMemory()}
		ctx, stop := context.WithCancel(link.WithDialer(context.Background(), s.dial))
		s.ctx = ctx
		defer s.tasks.Wait()
		defer stop()
		test(t, s)
	})
}

func (s *system) dial(ctx context.Context, _, address string) (net.Conn, error) {
	listener, found := s.listeners.Load(address)
	if !found {
		return nil, syscall.ECONNREFUSED
	}
	return listener.(*bufconn.Listener).DialContext(ctx)
}

// run starts a task, and returns what stops it and waits for it.
func (s *system) run(task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	done := make(chan struct{})
	s.tasks.Go(func() {
		defer close(done)
		task(ctx)
	})
	synctest.Wait()
	return func() {
		cancel()
		<-done
		synctest.Wait()
	}
}

// pass lets time pass, and returns when everything is idle again.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

type testPlane struct {
	*Plane
	system  *system
	address string
	stop    func()
}

// plane starts a control plane on the system's store. Without a change, whoever joins is a member.
func (s *system) plane(address string, changes ...func(*Options)) *testPlane {
	options := Options{
		Store: s.store, Address: address, Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
	}
	for _, change := range changes {
		change(&options)
	}
	p := &testPlane{Plane: New(options), system: s, address: address}
	listener := bufconn.Listen(1 << 20)
	s.listeners.Store(address, listener)
	p.stop = s.run(func(ctx context.Context) {
		if err := p.Serve(ctx, listener); err != nil {
			s.t.Error(err)
		}
	})
	return p
}

type fixedPeers []string

func (f fixedPeers) WatchControlPlanes(ctx context.Context, publish func([]string)) {
	publish(f)
	<-ctx.Done()
}

func withPeers(addresses ...string) func(*Options) {
	return func(o *Options) { o.Peers = fixedPeers(addresses) }
}

func withSource(members ...discovery.Member) (*discovery.Static, func(*Options)) {
	source := &discovery.Static{}
	source.Set(discovery.Topology{Workers: members})
	return source, func(o *Options) {
		o.Source = source
		o.SourceKnowsHealth = true
	}
}

func withLastGood(t *testing.T, dir string) func(*Options) {
	file, err := lastgood.Open(filepath.Join(dir, "last-good.json"))
	must(t, err)
	return func(o *Options) { o.LastGood = file }
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contentWith returns a release with these functions, whose one tag may run anywhere.
func contentWith(functions ...string) spec.Content {
	content := spec.Content{Settings: spec.DefaultSettings(), Functions: map[string]spec.Function{}}
	content.Script = []source.File{{Name: "policy.yaml", Text: "- t:\n    - workers: [set: ]\n  followup: fail\n"}}
	for _, name := range functions {
		f := spec.DefaultFunction()
		f.Command = []string{"./" + name}
		content.Functions[name] = f
	}
	return content
}

func (p *testPlane) apply(content spec.Content) {
	p.system.t.Helper()
	_, err := p.Apply(p.system.ctx, admin.Apply{Content: content})
	must(p.system.t, err)
	synctest.Wait()
}

// member returns the status of the first member with the label.
func (p *testPlane) member(label string) admin.Member {
	for _, m := range p.Status().Members() {
		if m.Label == label {
			return m
		}
	}
	return admin.Member{}
}

// wantVersions takes pairs such as "gateway=2".
func (p *testPlane) wantVersions(when, want string) {
	p.system.t.Helper()
	var got []string
	for _, pair := range strings.Fields(want) {
		label, _, _ := strings.Cut(pair, "=")
		got = append(got, fmt.Sprintf("%s=%d", label, p.member(label).Version))
	}
	if strings.Join(got, " ") != want {
		p.system.t.Fatalf("%s: got %s, want %s", when, got, want)
	}
}

func (p *testPlane) wantProblem(text string) {
	p.system.t.Helper()
	if problems := p.Status().Problems; !strings.Contains(strings.Join(problems, "\n"), text) {
		p.system.t.Errorf("no problem says %q: %q", text, problems)
	}
}

// brake makes a member or a proxy hang before it acks.
type brake struct{ released atomic.Pointer[chan struct{}] }

func (b *brake) hang() (release func()) {
	released := make(chan struct{})
	b.released.Store(&released)
	return func() {
		close(released)
		synctest.Wait()
	}
}

func (b *brake) pass(ctx context.Context) {
	if released := b.released.Load(); released != nil {
		select {
		case <-*released:
		case <-ctx.Done():
		}
	}
}

// testMember is an invoker, or a proxy with its supervisor. Its brake holds what the rollout waits for.
type testMember struct {
	link.Member
	brake
	address string
	stop    func()
	// desired is the last that it applied, and catalog the last that came with one.
	desired atomic.Pointer[link.DesiredState]
	catalog atomic.Pointer[link.DesiredState]
}

// join starts a member on the first of these control planes that takes it.
func (s *system) join(role spec.Role, label string, change func(*link.Report), planes ...*testPlane) *testMember {
	s.ports++
	report := link.Report{
		Role: role, Profile: spec.Profile{Label: label}, Address: fmt.Sprint("10.0.0.1:", s.ports),
		Started: time.Now(), Ready: true,
	}
	if change != nil {
		change(&report)
	}
	m := &testMember{address: report.Address}
	m.Log = slog.New(slog.DiscardHandler)
	m.Describe = func() link.Report { return report }
	m.ControlPlanes = func() (addresses []string) {
		for _, p := range planes {
			addresses = append(addresses, p.address)
		}
		return addresses
	}
	m.Apply = func(desired *link.DesiredState) {
		if role == spec.RoleWorker {
			m.pass(s.ctx)
		}
		m.desired.Store(desired)
		if desired.Catalog != nil {
			m.catalog.Store(desired)
		}
	}
	m.stop = s.run(func(ctx context.Context) {
		var envoy sync.WaitGroup
		defer envoy.Wait()
		if role != spec.RoleWorker {
			envoy.Go(func() { s.runEnvoy(ctx, report, planes[0].address, &m.brake) })
		}
		m.Run(ctx)
	})
	return m
}

func (s *system) runEnvoy(ctx context.Context, of link.Report, plane string, b *brake) {
	proxy := node.Proxy{
		Role: of.Role, Label: of.Profile.Label, Zone: of.Profile.Zone, Listen: of.Address, Address: of.Address,
	}
	dialer := grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
		return s.dial(ctx, "", address)
	})
	for again := true; again; again = backoff.Sleep(ctx, 100*time.Millisecond) {
		_ = simproxy.Run(ctx, plane, proxy, func(*simproxy.Response) { b.pass(ctx) }, dialer)
	}
}

func (s *system) worker(label string, planes ...*testPlane) *testMember {
	return s.join(spec.RoleWorker, label, nil, planes...)
}

func (s *system) controller(label string, plane *testPlane) *testMember {
	return s.join(spec.RoleController, label, nil, plane)
}

func (s *system) gateway(label string, plane *testPlane) *testMember {
	return s.join(spec.RoleGateway, label, nil, plane)
}

func (m *testMember) listed(label string) discovery.Member {
	return discovery.Member{Profile: spec.Profile{Label: label}, Address: m.address, Healthy: true}
}
