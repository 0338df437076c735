package bench

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/testbed"
	"tappet/internal/util/ports"
)

// fullSet is a real gateway before one set of simulated workers, none of which has a slot.
type fullSet struct {
	gateway *testbed.GatewayRole
	envoy   int
	// offers counts calls, and not tickets.
	offers atomic.Int64
}

func startFullSet(b *testing.B, workers, protocol int) *fullSet {
	f, s := startFleet(b), &fullSet{}
	f.protocol = protocol
	server := &http.Server{Handler: s, Protocols: new(http.Protocols)}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	context.AfterFunc(f.ctx, func() { _ = server.Close() })
	for i := range workers {
		listener, err := ports.Listen("127.0.0.1:0")
		testbed.Must(b, err)
		f.tasks.Go(func() { _ = server.Serve(listener) })
		f.join(i, listener.Addr().String())
	}
	f.awaitWorkers(workers)
	f.control.Apply(testbed.Files{
		"tappet.yaml": `{version: 1, wait: 2s, functions: {f: {url: "http://127.0.0.1:9"}}}`,
		"policy.yaml": "- default: [{workers: [{set: , strategy: platform}]}]\n",
	})
	s.gateway = f.Gateway("gateway", "")
	f.control.AwaitHealthy("gateway")
	s.envoy = testbed.EnvoyOf(b, s.gateway.Pid())
	return s
}

// ServeHTTP answers as a full invoker does, which keeps a ticket for 2 s and then asks for another.
func (s *fullSet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.RequestURI, wire.TicketPrefix) {
		s.offers.Add(1)
		w.Header().Set(wire.RefusedHeader, string(wire.NoSlot))
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, wire.NoSlot)
	_ = http.NewResponseController(w).Flush()
	select {
	case <-time.After(2 * time.Second):
		_, _ = fmt.Fprintln(w, wire.Renew)
	case <-r.Context().Done():
	}
}

// cost returns the milliseconds of Envoy's CPU for each of n calls, which are made at even intervals and all fail.
func (s *fullSet) cost(b *testing.B, n int, interval time.Duration) float64 {
	before := exactCPU(b, s.envoy)
	replies := make(chan testbed.Reply, n)
	for range n {
		go func() { replies <- s.gateway.Do(testbed.Call{Target: "f"}) }()
		time.Sleep(interval)
	}
	for range n {
		if reply := <-replies; reply.Header.Get(wire.ErrorHeader) != wire.NoWorker.Code {
			b.Fatal(reply)
		}
	}
	return milliseconds(exactCPU(b, s.envoy)-before) / float64(n)
}

// lone measures calls that come too far apart for the gateway to remember anything.
func (s *fullSet) lone(b *testing.B, workers int) (ms []float64) {
	for turn := range 6 {
		before := s.offers.Load()
		// The first turn opens the connections.
		if cost := s.cost(b, 1, 0); turn > 0 {
			ms = append(ms, cost)
		}
		if offers := s.offers.Load() - before; offers < int64(workers) {
			b.Fatalf("a call failed after %d offers to %d workers", offers, workers)
		}
		time.Sleep(600 * time.Millisecond)
	}
	return ms
}

// known measures a hundred calls a second, which begin once an earlier one is in the waiting room.
func (s *fullSet) known(b *testing.B, workers int) (ms []float64) {
	for range 5 {
		first, before := make(chan testbed.Reply), s.offers.Load()
		go func() { first <- s.gateway.Do(testbed.Call{Target: "f"}) }()
		patiently(b, "the first round", func() bool { return s.offers.Load()-before >= int64(workers) })
		time.Sleep(time.Second)
		ms = append(ms, s.cost(b, 200, 10*time.Millisecond))
		<-first
		time.Sleep(time.Second)
	}
	return ms
}

func BenchmarkFullSet(b *testing.B) {
	lone, known := map[[2]int][]float64{}, []float64{}
	for _, protocol := range []int{0, wire.Protocol} {
		for _, workers := range []int{200, 2000} {
			b.Run(fmt.Sprint(workers, " of protocol ", protocol), func(b *testing.B) {
				s := startFullSet(b, workers, protocol)
				lone[[2]int{protocol, workers}] = s.lone(b, workers)
				if protocol == wire.Protocol && workers == 2000 {
					known = s.known(b, workers)
				}
			})
		}
	}
	if b.Failed() {
		return
	}
	growth := func(protocol int) string {
		return ratio{lone[[2]int{protocol, 2000}], lone[[2]int{protocol, 200}], "ms"}.against(atMost(12))
	}
	record(b, "Envoy CPU for a call that finds 2,000 workers full", "%s", growth(wire.Protocol))
	record(b, "The same with workers that take no tickets", "%s", growth(0))
	record(b, "Envoy CPU for a call once those 2,000 are known to be full", "%s",
		ratio{known, lone[[2]int{wire.Protocol, 2000}], "ms"}.against(atMost(0.1)))
}
