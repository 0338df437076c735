package control

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/store"
)

// storeAt returns a store that has had this many applies.
func (s *system) storeAt(version int) store.Store {
	other := store.NewMemory()
	for range version {
		_, err := other.(store.Superseder).Supersede(s.ctx, store.Release{Content: contentWith("other")},
			store.AnyVersion, nil)
		must(s.t, err)
	}
	return other
}

func (p *testPlane) restartOn(another store.Store) *testPlane {
	p.stop()
	return p.system.plane(p.address, func(o *Options) { o.Store = another })
}

func (m *testMember) has(function string) bool {
	last := m.catalog.Load()
	if last == nil {
		return false
	}
	_, has := last.Catalog.Functions[function]
	return has
}

func (p *testPlane) wantNoDisagreement() {
	p.system.t.Helper()
	if problems := strings.Join(p.Status().Problems, "\n"); strings.Contains(problems, "left as they are") {
		p.system.t.Error(problems)
	}
}

func TestMembersFollowAnotherStoreOnlyAfterAnApply(t *testing.T) {
	for name, c := range map[string]struct {
		version       int
		problem, then string
	}{
		"empty":        {0, "the store is empty, but the gateway g holds version 2, the worker w", "w=3 g=3 new=3"},
		"same version": {2, "the gateway g holds version 2 from a different store", "w=3 g=3 new=3"},
		"further on":   {5, "the store is at version 5, but the gateway g", "w=6 g=6 new=6"},
	} {
		t.Run(name, func(t *testing.T) {
			inProcess(t, func(t *testing.T, s *system) {
				p := s.plane("p")
				worker := s.worker("w", p)
				s.gateway("g", p)
				p.apply(contentWith("a"))
				p.apply(contentWith("b"))

				another := s.storeAt(c.version)
				p = p.restartOn(another)
				pass(10 * time.Second)
				newcomer := s.worker("new", p)
				pass(time.Minute)
				p.wantProblem(c.problem)
				p.wantVersions("while Envoy is sent nothing", "w=2 g=0")
				if !worker.has("b") || newcomer.desired.Load() != nil || !p.Status().Ready {
					t.Fatalf("%+v, %+v", worker.desired.Load(), newcomer.desired.Load())
				}

				p.apply(contentWith("c"))
				pass(time.Second)
				p.wantVersions("after an apply", c.then)
				p = p.restartOn(another)
				pass(time.Minute)
				p.wantVersions("after a restart", c.then)
				p.wantNoDisagreement()
			})
		})
	}
}

func TestAnApplyStraightAfterTheStartGoesAboveTheMembers(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		worker := s.worker("w", p)
		p.apply(contentWith("a"))
		p.stop()
		pass(time.Minute)
		p = p.restartOn(store.NewMemory())
		p.apply(contentWith("b"))
		if !worker.has("b") || p.Status().Version != 2 {
			t.Errorf("%+v", p.Status())
		}
	})
}

func TestOneStrayMemberStopsNoOther(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		elsewhere := s.plane("q", func(o *Options) { o.Store = store.NewMemory() })
		p := s.plane("p")
		s.worker("w", p)
		s.gateway("g", p)
		p.apply(contentWith("ours"))
		stray := s.worker("stray", elsewhere)
		elsewhere.apply(contentWith("theirs"))
		stray.stop()
		stray.ControlPlanes = func() []string { return []string{"p"} }
		s.run(stray.Run)

		newcomer := s.worker("new", p)
		p.wantProblem("the worker stray holds version 1 from a different store")
		if !stray.has("theirs") || !newcomer.has("ours") {
			t.Errorf("%+v, %+v", stray.desired.Load(), newcomer.desired.Load())
		}
	})
}

func TestAWorkerThatIsLeftAsItIsDoesNotWaitToBeDrained(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		worker := s.worker("w", p)
		p.apply(contentWith("a"))
		p.restartOn(store.NewMemory())
		pass(time.Minute)
		ctx, cancel := context.WithTimeout(s.ctx, 3*time.Second)
		defer cancel()
		if worker.Leave(ctx); ctx.Err() != nil || worker.desired.Load().Drained {
			t.Errorf("%v, %+v", ctx.Err(), worker.desired.Load())
		}
	})
}

// An Envoy says which version it holds by the name of a cluster.
func TestAnEnvoyWithNoSupervisorIsNotTakenBack(t *testing.T) {
	inProcess(t, func(t *testing.T, s *system) {
		p := s.plane("p")
		conn, err := grpc.NewClient("passthrough:///p", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, to string) (net.Conn, error) { return s.dial(ctx, "", to) }))
		must(t, err)
		defer conn.Close()
		stream, err := discoveryv3.NewAggregatedDiscoveryServiceClient(conn).DeltaAggregatedResources(s.ctx)
		must(t, err)
		self, err := structpb.NewStruct(map[string]any{
			"role": "gateway", "label": "g", "listen": "10.0.0.1:1", "address": "10.0.0.1:1", "stock": true,
		})
		must(t, err)
		must(t, stream.Send(&discoveryv3.DeltaDiscoveryRequest{
			Node: &corev3.Node{Metadata: self}, TypeUrl: resource.ClusterType,
			InitialResourceVersions: map[string]string{"version.4": "x"},
		}))
		var answered atomic.Bool
		s.run(func(context.Context) {
			_, err := stream.Recv()
			answered.Store(err == nil)
		})
		pass(time.Minute)
		p.wantProblem("the gateway g holds version 4")
		if answered.Load() {
			t.Fatal("it was sent an older version")
		}
		p.apply(contentWith("f"))
		if !answered.Load() || p.Status().Version != 5 {
			t.Errorf("%+v", p.Status())
		}
	})
}
