package xds

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/xds/internal/model"
)

// generation sends every call to one worker, whose label is also the generation's name.
func generation(t *testing.T, label string) *Config {
	input := inputWith(t, anyWorker, member(label, "127.0.0.1:1"))
	input.Generation = label
	return mustConfig(t, input)
}

// serving returns a server with the generation "a". Its optional hooks are left to their defaults, except for the log.
func serving(t *testing.T) *Server {
	server := NewServer(Hooks{
		Log:       slog.New(slog.NewTextHandler(t.Output(), nil)),
		Authorize: func(context.Context, Proxy) error { return nil },
	})
	server.ServeGateways(generation(t, "a"))
	return server
}

func wantStatus(t *testing.T, server *Server, generation, rejected string) {
	t.Helper()
	if got := server.Proxies(); len(got) != 1 || got[0].Generation != generation || got[0].Rejected != rejected {
		t.Fatalf("got %+v, want the generation %q and the rejection %q", got, generation, rejected)
	}
}

func TestEachTypeWaitsForTheAckOfTheOneBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serving(t)
		envoy := connect(t, server)
		wantStatus(t, server, "", "")
		oldLegs := envoy.start()
		wantStatus(t, server, "a", "")

		server.ServeGateways(generation(t, "b"))
		envoy.acceptClusters()
		envoy.ack(envoy.expect(resource.RouteType))
		retired := envoy.expect(resource.ClusterType)
		if len(namesIn(retired, model.TagPrefix+"a.")) != 1 || len(retired.RemovedResources) > 0 {
			t.Errorf("want only the old walk replaced, got %v", retired)
		}
		wantStatus(t, server, "a", "")
		envoy.ack(retired)
		removed := envoy.expect(resource.ClusterType).RemovedResources
		slices.Sort(removed)
		if !slices.Equal(removed, oldLegs) {
			t.Errorf("removed %q, want %q", removed, oldLegs)
		}
		wantStatus(t, server, "b", "")
	})
}

func TestARejectionStopsTheChangeUntilTheNextGeneration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serving(t)
		envoy := connect(t, server)
		envoy.start()
		server.ServeGateways(generation(t, "b"))
		envoy.acceptClusters()
		envoy.nack(envoy.expect(resource.RouteType), "bad route")
		time.Sleep(time.Hour)
		envoy.expectNothing()
		wantStatus(t, server, "a", "bad route")

		server.ServeGateways(generation(t, "c"))
		envoy.acceptClusters()
		envoy.ack(envoy.expect(resource.RouteType))
		envoy.ack(envoy.expect(resource.ClusterType))
		wantStatus(t, server, "c", "")
	})
}

func TestAChangeOfHealthSendsOnlyEndpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := serving(t)
		envoy := connect(t, server)
		envoy.start()
		wantLegs := func(want ...string) {
			t.Helper()
			r := envoy.expect(resource.EndpointType)
			var got []string
			for _, item := range r.Resources {
				var leg endpointv3.ClusterLoadAssignment
				must(t, item.Resource.UnmarshalTo(&leg))
				got = append(got, leg.Endpoints[0].LbEndpoints[0].HealthStatus.String())
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			envoy.ack(r)
			envoy.expectNothing()
		}
		down := map[string]bool{"127.0.0.1:1": true}

		// A failing worker leaves the first round's leg.
		server.SetHealth(Health{Failing: down})
		wantLegs("UNHEALTHY")
		// A lost one leaves the second round's too, once the proxy has been connected for a while.
		server.SetHealth(Health{Failing: down, Lost: down})
		envoy.expectNothing()
		time.Sleep(time.Minute)
		wantLegs("UNHEALTHY")
		server.SetHealth(Health{})
		wantLegs("HEALTHY", "HEALTHY")
		wantStatus(t, server, "a", "")
	})
}

func TestOnlyAuthorizedProxiesAreServed(t *testing.T) {
	for want, authorize := range map[string]func(context.Context, Proxy) error{
		"no Hooks.Authorize": nil,
		"wrong certificate":  func(context.Context, Proxy) error { return errors.New("wrong certificate") },
	} {
		synctest.Test(t, func(t *testing.T) {
			server := NewServer(Hooks{Authorize: authorize})
			server.ServeGateways(generation(t, "a"))
			envoy := connect(t, server)
			if err := <-envoy.ended; status.Code(err) != codes.PermissionDenied || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
			envoy.expectNothing()
		})
	}
}
