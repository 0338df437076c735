package ads

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/xds/internal/model"
	"tappet/xds/internal/resources"
)

const workerAddress = "127.0.0.1:1"

// proxy plays Envoy's side of a stream, one answer at a time.
type proxy struct {
	*Session
	t          *testing.T
	target     Target
	now        time.Time
	unanswered []*discoveryv3.DeltaDiscoveryResponse
	seen       int
	holds      bool
}

// snapshotOf leads to one worker, whose address is its name.
func snapshotOf(worker string) *resources.Snapshot {
	endpoints := []model.Endpoint{{Address: workerAddress, Weight: 1}}
	return &resources.Snapshot{
		Clusters: []resources.Resource{
			{
				Name:    "step.first-" + worker,
				Version: "1",
			},
			{Name: "step.second-" + worker, Version: "1"},
			{Name: "tag." + worker, Version: "1"},
		},
		Legs: map[string]*resources.Leg{
			"step.first-" + worker:  {Name: "step.first-" + worker, Leg: model.Leg{Endpoints: endpoints, Ejects: true}},
			"step.second-" + worker: {Name: "step.second-" + worker, Leg: model.Leg{Endpoints: endpoints}},
		},
		Routes: []resources.Resource{{Name: "calls", Version: worker}},
	}
}

func (p *proxy) request(request *discoveryv3.DeltaDiscoveryRequest) {
	p.Receive(request)
	p.advance()
}

func (p *proxy) advance() { p.holds = p.Advance(p.target, p.now) }

func (p *proxy) subscribe(worker string) {
	p.request(&discoveryv3.DeltaDiscoveryRequest{
		TypeUrl: resource.EndpointType, ResourceNamesSubscribe: []string{"step.first-" + worker, "step.second-" + worker},
	})
}

func (p *proxy) answer(typeURL string, reason error) {
	i := slices.IndexFunc(p.unanswered, func(r *discoveryv3.DeltaDiscoveryResponse) bool { return r.TypeUrl == typeURL })
	request := &discoveryv3.DeltaDiscoveryRequest{
		TypeUrl: typeURL, ResponseNonce: p.unanswered[i].Nonce, ErrorDetail: status.Convert(reason).Proto(),
	}
	p.unanswered, p.seen = slices.Delete(p.unanswered, i, i+1), max(p.seen-1, 0)
	p.request(request)
}

// expect checks what has been sent since it was last called.
func (p *proxy) expect(want string) {
	p.t.Helper()
	var sent []string
	for _, response := range p.unanswered[p.seen:] {
		for _, r := range response.Resources {
			sent = append(sent, r.Name+"="+r.Version)
		}
		for _, name := range response.RemovedResources {
			sent = append(sent, "-"+name)
		}
	}
	p.seen = len(p.unanswered)
	slices.Sort(sent)
	if strings.Join(sent, " ") != want {
		p.t.Fatalf("sent %q, want %q", sent, want)
	}
}

func serving(t *testing.T, worker string) *proxy {
	p := &proxy{t: t, now: time.Unix(1, 0), target: Target{Snapshot: snapshotOf(worker)}}
	p.Session = NewSession(func(r *discoveryv3.DeltaDiscoveryResponse) { p.unanswered = append(p.unanswered, r) })
	p.request(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: resource.ClusterType})
	p.subscribe(worker)
	p.request(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: resource.ListenerType})
	p.request(&discoveryv3.DeltaDiscoveryRequest{TypeUrl: resource.RouteType, ResourceNamesSubscribe: []string{"calls"}})
	for len(p.unanswered) > 0 {
		p.answer(p.unanswered[0].TypeUrl, nil)
	}
	if !p.holds {
		t.Fatal("the first configuration never arrived")
	}
	return p
}

func TestChangeGoesOutInOrder(t *testing.T) {
	p := serving(t, "a")
	p.target.Snapshot = snapshotOf("b")
	p.advance()
	p.expect("step.first-b=1 step.second-b=1 tag.b=1")
	// Envoy acknowledges clusters only once they have endpoints.
	p.subscribe("b")
	p.expect("step.first-b=health:+ step.second-b=health:+")
	p.answer(resource.ClusterType, nil)
	p.expect("")
	p.answer(resource.EndpointType, nil)
	p.expect("calls=b")
	p.answer(resource.RouteType, nil)
	p.expect("tag.a=retired")
	if p.holds {
		t.Fatal("calls may still be on the old walk")
	}
	p.answer(resource.ClusterType, nil)
	p.expect("-step.first-a -step.second-a")
	if !p.holds {
		t.Fatal("the change is complete")
	}
	p.answer(resource.ClusterType, nil)
	p.now = p.now.Add(retention)
	p.advance()
	p.expect("-tag.a")
}

func TestRejectionStopsTheChangeAndIsReported(t *testing.T) {
	p := serving(t, "a")
	p.target.Snapshot = snapshotOf("b")
	p.subscribe("b")
	p.expect("step.first-b=1 step.first-b=health:+ step.second-b=1 step.second-b=health:+ tag.b=1")
	p.answer(resource.EndpointType, nil)
	p.answer(resource.ClusterType, status.Error(codes.Internal, "no"))
	p.expect("")
	if p.holds || p.Rejection() != "no" {
		t.Fatalf("holds %t, reason %q", p.holds, p.Rejection())
	}
	p.target.Snapshot = snapshotOf("a")
	for p.advance(); len(p.unanswered) > 0; {
		p.answer(p.unanswered[0].TypeUrl, nil)
	}
	if !p.holds || p.Rejection() != "" {
		t.Fatalf("after going back: holds %t, reason %q", p.holds, p.Rejection())
	}
}

func TestALateRejectionIsNotHeldAgainstTheNextChange(t *testing.T) {
	p := serving(t, "a")
	p.target.Snapshot = snapshotOf("b")
	p.subscribe("b")
	p.answer(resource.EndpointType, nil)
	p.target.Snapshot = snapshotOf("a")
	p.advance()
	p.answer(resource.ClusterType, status.Error(codes.Internal, "no"))
	for len(p.unanswered) > 0 {
		p.answer(p.unanswered[0].TypeUrl, nil)
	}
	if !p.holds || p.Rejection() != "" {
		t.Fatalf("holds %t, reason %q", p.holds, p.Rejection())
	}
}

func TestHealthChangesOnlyEndpoints(t *testing.T) {
	p, a := serving(t, "a"), new(resources.Unhealthy).Become(map[string]bool{workerAddress: true})
	for i, c := range []struct {
		health Health
		later  time.Duration
		want   string
	}{
		{Health{Failing: a}, 0, "step.first-a=health:-"},
		{Health{Failing: a, Lost: a}, 0, ""},
		{Health{Failing: a, Lost: a}, connectGrace, "step.second-a=health:-"},
		{Health{}, 0, "step.first-a=health:+ step.second-a=health:+"},
	} {
		t.Log("change", i)
		p.target.Health, p.now = c.health, p.now.Add(c.later)
		p.advance()
		p.expect(c.want)
	}
}

func TestSkippingWhatWasSentChangesNothing(t *testing.T) {
	workers := []string{"a", "b", "c"}
	snapshots := map[string]*resources.Snapshot{}
	for _, worker := range workers {
		snapshots[worker] = snapshotOf(worker)
	}
	failing := (*resources.Unhealthy)(nil).Become(map[string]bool{workerAddress: true})
	// play returns all that a proxy sees of some random events. One that forgets goes through every resource.
	play := func(seed uint64, forgets bool) (seen []string) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := serving(t, "a")
		for range 100 {
			worker := workers[random.IntN(len(workers))]
			switch event := random.IntN(20); {
			case event == 0:
				p.target.Snapshot = snapshots[worker]
			case event == 1:
				p.target.Health.Failing = []*resources.Unhealthy{nil, failing}[random.IntN(2)]
			case event == 2:
				p.request(&discoveryv3.DeltaDiscoveryRequest{
					TypeUrl:                  []string{resource.EndpointType, resource.ClusterType}[random.IntN(2)],
					ResourceNamesUnsubscribe: []string{"step.first-" + worker},
				})
			case event < 6:
				p.subscribe(worker)
			case len(p.unanswered) > 0 && event == 6:
				p.answer(p.unanswered[0].TypeUrl, status.Error(codes.Internal, "no"))
			case len(p.unanswered) > 0:
				p.answer(p.unanswered[random.IntN(len(p.unanswered))].TypeUrl, nil)
			}
			if forgets {
				p.clustersSent, p.endpointsSent = false, false
			}
			p.advance()
			var pending []string
			for _, response := range p.unanswered {
				pending = append(pending, response.RemovedResources...)
				for _, r := range response.Resources {
					pending = append(pending, response.Nonce+r.Name+r.Version)
				}
			}
			slices.Sort(pending)
			seen = append(seen, fmt.Sprint(p.holds, p.Rejection(), pending))
		}
		return seen
	}
	for seed := range uint64(100) {
		if diff := cmp.Diff(play(seed, true), play(seed, false)); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}
