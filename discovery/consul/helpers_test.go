package consul

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"tappet/discovery"
	"tappet/discovery/consul/internal/meta"
	"tappet/discovery/consul/internal/registration"
	"tappet/internal/spec"
	"tappet/internal/testbed/consultest"
)

// TestMain keeps the developer's own Consul settings out of the tests.
func TestMain(m *testing.M) {
	// These tests mostly wait, so more can run at once than there are cores. The -parallel flag still overrides this.
	_ = flag.Set("test.parallel", "12")
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CONSUL_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clientOf holds doubtful answers for good unless the options say otherwise, so that no test races the grace period.
func clientOf(t *testing.T, agent *consultest.Agent, options Options) *Client {
	t.Helper()
	return clientWith(t, agent, api.DefaultConfig(), options)
}

func clientWith(t *testing.T, agent *consultest.Agent, config *api.Config, options Options) *Client {
	t.Helper()
	options.Address = agent.Address
	if options.Log == nil {
		options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	if options.Grace == 0 {
		options.Grace = time.Hour
	}
	client, err := newClient(options, config)
	must(t, err)
	return client
}

// background runs until stop is called or the test ends.
func background(t *testing.T, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func await(t *testing.T, want string, observe func() string) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		got := observe()
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

// recorder keeps everything that a watch publishes.
type recorder[T any] struct {
	t        *testing.T
	describe func(T) string
	mu       sync.Mutex
	values   []T
}

func recordWatch[T any](t *testing.T, watch func(context.Context, func(T)), describe func(T) string) *recorder[T] {
	r := &recorder[T]{t: t, describe: describe}
	background(t, func(ctx context.Context) { watch(ctx, r.add) })
	return r
}

func (r *recorder[T]) add(value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.values = append(r.values, value)
}

func (r *recorder[T]) all() []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.values)
}

// await returns the latest value once it has the given description.
func (r *recorder[T]) await(want string) (latest T) {
	r.t.Helper()
	await(r.t, want, func() string {
		values := r.all()
		if len(values) == 0 {
			return "nothing published"
		}
		latest = values[len(values)-1]
		return r.describe(latest)
	})
	return latest
}

// wantAlways checks that every description so far holds the text.
func (r *recorder[T]) wantAlways(text string) {
	r.t.Helper()
	for _, value := range r.all() {
		if !strings.Contains(r.describe(value), text) {
			r.t.Errorf("published %q, which lacks %q", r.describe(value), text)
		}
	}
}

// logbook collects log lines.
type logbook struct{ recorder[string] }

func (l *logbook) Write(line []byte) (int, error) {
	l.add(string(line))
	return len(line), nil
}

func (l *logbook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logbook) count(text string) int { return strings.Count(strings.Join(l.all(), ""), text) }

func (l *logbook) awaitText(t *testing.T, text string) {
	t.Helper()
	await(t, text, func() string {
		if l.count(text) > 0 {
			return text
		}
		return strings.Join(l.all(), "")
	})
}

func watchTopology(t *testing.T, client *Client, last discovery.Topology) *recorder[discovery.Topology] {
	return recordWatch(t, client.Topology(last).Watch, consultest.DescribeTopology)
}

func watchControlPlanes(t *testing.T, client *Client) *recorder[[]string] {
	return recordWatch(t, client.WatchControlPlanes, func(addresses []string) string {
		return strings.Join(addresses, " ")
	})
}

func keepRegistered(t *testing.T, client *Client, role spec.Role, label string, port int) (stop func()) {
	return background(t, func(ctx context.Context) {
		client.Register(ctx, role, spec.Profile{Label: label}, fmt.Sprint("127.0.0.1:", port))
	})
}

// add registers an instance whose check passes until it is told otherwise, and returns its ID.
func add(
	t *testing.T,
	agent *consultest.Agent,
	role spec.Role,
	label string,
	port int,
	edits ...func(*api.AgentServiceRegistration),
) string {
	t.Helper()
	service, err := registration.Service(role, spec.Profile{Label: label}, fmt.Sprint("127.0.0.1:", port))
	must(t, err)
	service.Check.TTL = "1h"
	for _, edit := range edits {
		edit(service)
	}
	must(t, agent.Client.Agent().ServiceRegister(service))
	return service.ID
}

func setHealth(t *testing.T, agent *consultest.Agent, id, status string) {
	t.Helper()
	must(t, agent.Client.Agent().UpdateTTL("service:"+id, "", status))
}

// healthInConsul lists the health of the role's instances, as Consul sees it.
func healthInConsul(agent *consultest.Agent, role spec.Role) func() string {
	return func() string {
		entries, _, err := agent.Client.Health().Service(meta.ServiceName(role), "", false, nil)
		if err != nil {
			return err.Error()
		}
		var statuses []string
		for _, entry := range entries {
			statuses = append(statuses, entry.Checks.AggregatedStatus())
		}
		return strings.Join(statuses, " ")
	}
}
