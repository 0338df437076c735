package bench

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/internal/testbed"
	"tappet/internal/util/ports"
)

const sets, rules = 20, 5

// size describes a generated system. Its tags share the sets and the rules, and each has a pair of sets of its own.
type size struct{ tags, functions, workers int }

var (
	oneOfEach = size{1, 1, 1}
	medium    = size{100, 500, 200}
	large     = size{1000, 5000, 200}
)

// project moves tag t0 on by some sets. Of every five functions, four are pinned.
func (z size) project(moved int) testbed.Files {
	var config, script strings.Builder
	config.WriteString("version: 1\nfunctions:\n")
	for i := range z.functions {
		pin := fmt.Sprintf(", tag: t%d", i%z.tags)
		if i/z.tags%5 == 4 {
			pin = ""
		}
		fmt.Fprintf(&config, "  f%d: {url: \"http://127.0.0.1:9/%[1]d\"%s}\n", i, pin)
	}
	for i := range z.tags {
		first := i
		if i == 0 {
			first = moved
		}
		fmt.Fprintf(&script, "- t%d:\n", i)
		for _, set := range []int{first, i + 10 + i/(sets*rules)} {
			fmt.Fprintf(&script, "    - workers: [{set: s%d}]\n      invalidate: max_concurrent_invocations %d\n",
				set%min(sets, z.workers), 100+i/sets%rules)
		}
		script.WriteString("  followup: fail\n")
	}
	return testbed.Files{"tappet.yaml": config.String(), "policy.yaml": script.String()}
}

// fleet is a real control plane whose workers are simulated in this process.
// They speak the real link, and answer every offer with their set.
type fleet struct {
	// protocol is what its workers say that they speak.
	protocol int
	*testbed.Cluster
	control *testbed.ControlRole
	b       *testing.B
	ctx     context.Context
	tasks   sync.WaitGroup
}

func startFleet(b *testing.B) *fleet {
	f := &fleet{Cluster: testbed.NewCluster(b), b: b}
	f.control = f.Control("control")
	var stop context.CancelFunc
	f.ctx, stop = context.WithCancel(context.Background())
	b.Cleanup(func() {
		stop()
		f.tasks.Wait()
	})
	return f
}

// startCurrentFleet has workers that speak HTTP/2 and take tickets, as today's invokers do.
func startCurrentFleet(b *testing.B) *fleet {
	f := startFleet(b)
	f.protocol = wire.Protocol
	return f
}

func startSystem(b *testing.B, z size) (*fleet, *testbed.GatewayRole) {
	return startFleet(b).populate(z)
}

// populate adds the workers, the project and a real gateway.
func (f *fleet) populate(z size) (*fleet, *testbed.GatewayRole) {
	for i := range z.workers {
		listener, err := ports.Listen("127.0.0.1:0")
		testbed.Must(f.b, err)
		f.answerOffers(listener, i)
		f.join(i, listener.Addr().String())
	}
	f.awaitWorkers(z.workers)
	f.control.Apply(z.project(0))
	gateway := f.Gateway("gateway", "")
	f.control.AwaitHealthy("gateway")
	return f, gateway
}

func setOf(worker int) string { return fmt.Sprint("s", worker%sets) }

func (f *fleet) answerOffers(listener net.Listener, worker int) {
	header := http.Header{http.CanonicalHeaderKey(wire.WorkerHeader): {setOf(worker)}}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { maps.Copy(w.Header(), header) }),
	}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	f.tasks.Go(func() {
		context.AfterFunc(f.ctx, func() { _ = server.Close() })
		_ = server.Serve(listener)
	})
}

// simulatedMember can fail its health check.
type simulatedMember struct {
	link.Member
	down atomic.Bool
}

func (f *fleet) join(worker int, address string) *simulatedMember {
	return f.link(link.Report{
		Role:    spec.RoleWorker,
		Profile: spec.Profile{Label: fmt.Sprint("w", worker), Sets: []string{setOf(worker)}, Protocol: f.protocol},
		Address: address,
		Load:    &spec.Load{Slots: spec.DefaultSlots},
	})
}

func (f *fleet) link(report link.Report) *simulatedMember {
	report.Started = time.Now()
	w := &simulatedMember{}
	w.ControlPlanes = func() []string {
		return []string{f.control.Address}
	}
	w.Log = slog.New(slog.DiscardHandler)
	w.Apply = func(*link.DesiredState) {}
	w.Describe = func() link.Report {
		now := report
		now.Ready = !w.down.Load()
		return now
	}
	f.tasks.Go(func() { w.Run(f.ctx) })
	return w
}

func (f *fleet) awaitWorkers(n int) {
	patiently(f.b, "the workers to join", func() bool {
		status := f.control.Status()
		return len(status.Workers) == n && status.Settled && !slices.ContainsFunc(status.Workers,
			func(m admin.Member) bool { return !m.Current })
	})
}

// patiently asks seldom, since asking a large system costs it something.
func patiently(b *testing.B, what string, holds func() bool) {
	for began := time.Now(); !holds(); time.Sleep(max(20*time.Millisecond, time.Since(began)/20)) {
		// A simulated proxy that has lost its stream fails the benchmark, and does not come back.
		if b.Failed() || time.Since(began) > 10*time.Minute {
			b.Fatal("gave up waiting for ", what)
		}
	}
}
