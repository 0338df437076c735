package xdsproxy

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpointv3 "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/structpb"

	"tappet/internal/protocol/node"
)

// told is what a room has last been told.
type told struct {
	plans map[string]*node.RoomPlan
	pins  []string
}

func (r *told) SetPlan(name string, plan *node.RoomPlan) { r.plans[name] = plan }

func (r *told) SetIndexes(indexes []node.RoomIndex) {
	r.pins = nil
	for _, index := range indexes {
		r.pins = append(r.pins, index.Pins)
	}
}

func metadataWith(field string, value *structpb.Value) *corev3.Metadata {
	return &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{
		node.Metadata: {Fields: map[string]*structpb.Value{field: value}},
	}}
}

// sending has one resource, whose version is also the nonce.
func sending(t *testing.T, kind, name, version string, message proto.Message) *response {
	body, err := anypb.New(message)
	if err != nil {
		t.Fatal(err)
	}
	return &response{
		TypeUrl: kind, Nonce: version, Resources: []*discoveryv3.Resource{{Name: name, Version: version, Resource: body}},
	}
}

func TestRoomFollowsTheRoutesThatEnvoyAccepts(t *testing.T) {
	room := &told{}
	r := rooms{room: room, log: slog.New(slog.DiscardHandler)}
	send := func(version string) {
		index := structpb.NewStringValue(fmt.Sprintf(`{"pins": %q}`, version))
		r.sent(sending(t, resource.RouteType, node.CallRoutes, version, &routev3.RouteConfiguration{
			Name: node.CallRoutes, Metadata: metadataWith(node.RoomField, index),
		}))
	}
	expect := func(when string, want ...string) {
		t.Helper()
		if !slices.Equal(room.pins, want) {
			t.Errorf("%s: the room has the routes %q, want %q", when, room.pins, want)
		}
	}
	send("1")
	send("2")
	expect("before an answer", "1", "2")
	r.requested(&request{TypeUrl: resource.RouteType, ResponseNonce: "2"}, false)
	expect("after an ack", "2")
	send("3")
	r.requested(&request{TypeUrl: resource.RouteType, ResponseNonce: "3", ErrorDetail: &status.Status{}}, false)
	expect("after a rejection", "2")
	send("4")
	held := map[string]string{node.CallRoutes: "4"}
	r.requested(&request{TypeUrl: resource.RouteType, InitialResourceVersions: held}, true)
	expect("after an ack that was lost with the stream", "4")
}

func TestRoomLosesThePlanOfARetiredCluster(t *testing.T) {
	room := &told{plans: map[string]*node.RoomPlan{}}
	r := rooms{room: room, log: slog.New(slog.DiscardHandler)}
	const name = node.RoomPrefix + "x"
	plan := metadataWith(node.RoomField, structpb.NewStringValue(`{"calls": 7}`))
	r.sent(sending(t, resource.ClusterType, name, "1", &clusterv3.Cluster{Metadata: plan}))
	if room.plans[name] == nil || room.plans[name].Calls != 7 {
		t.Errorf("the plan is %+v", room.plans[name])
	}
	r.sent(sending(t, resource.ClusterType, name, "2", &clusterv3.Cluster{}))
	if room.plans[name] != nil {
		t.Error("the plan is still there")
	}
}

func TestSkipOutlastsAControlPlanesUpdateAndNeverHealsAMember(t *testing.T) {
	// No member is pinged, since the context has ended.
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e := newEndpoints(ctx, Options{Log: slog.New(slog.DiscardHandler)})
	update := func(statuses ...corev3.HealthStatus) []*discoveryv3.Resource {
		var locality endpointv3.LocalityLbEndpoints
		for _, status := range statuses {
			locality.LbEndpoints = append(locality.LbEndpoints, &endpointv3.LbEndpoint{
				HealthStatus: status, Metadata: metadataWith(node.WatchField, structpb.NewBoolValue(true)),
			})
		}
		r := sending(t, resource.EndpointType, "leg", "1", &endpointv3.ClusterLoadAssignment{
			Endpoints: []*endpointv3.LocalityLbEndpoints{&locality},
		})
		e.pass(r)
		return r.GetResources()
	}
	expect := func(when string, legs []*discoveryv3.Resource, want string) {
		t.Helper()
		var got []string
		for _, leg := range legs {
			for _, endpoint := range watchable(decodeLeg(leg)) {
				got = append(got, endpoint.GetHealthStatus().String())
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: Envoy is sent %q, want %q", when, got, want)
		}
	}
	const healthy, lost = corev3.HealthStatus_HEALTHY, corev3.HealthStatus_TIMEOUT
	expect("at first", update(healthy, healthy), "HEALTHY HEALTHY")
	first, second := e.Skip([]string{"leg"}), e.Skip([]string{"leg", "unknown"})
	expect("skipped", e.takeChanged(), "UNHEALTHY UNHEALTHY")
	expect("with a member lost", update(healthy, lost), "UNHEALTHY TIMEOUT")
	first()
	expect("with one reason left", e.takeChanged(), "UNHEALTHY TIMEOUT")
	second()
	expect("with none", e.takeChanged(), "HEALTHY TIMEOUT")
}

func TestLargeLegBorrowsItsMembersHealth(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e := newEndpoints(ctx, Options{Log: slog.New(slog.DiscardHandler)})
	update := func(name, version string, status corev3.HealthStatus) *discoveryv3.Resource {
		r := sending(t, resource.EndpointType, name, version, &endpointv3.ClusterLoadAssignment{
			Endpoints: []*endpointv3.LocalityLbEndpoints{{LbEndpoints: []*endpointv3.LbEndpoint{{
				HealthStatus: status, Metadata: metadataWith(node.WatchField, structpb.NewBoolValue(true)),
			}}}},
		})
		e.pass(r)
		return r.GetResources()[0]
	}
	statusIn := func(leg *discoveryv3.Resource) corev3.HealthStatus {
		return decodeLeg(leg).GetEndpoints()[0].GetLbEndpoints()[0].GetHealthStatus()
	}
	const healthy, unhealthy = corev3.HealthStatus_HEALTHY, corev3.HealthStatus_UNHEALTHY
	update("shard", "1", corev3.HealthStatus_TIMEOUT)
	if got := statusIn(update("large", node.BorrowedHealth, healthy)); got != unhealthy {
		t.Errorf("a member that was lost beforehand is %s", got)
	}
	for _, want := range []corev3.HealthStatus{healthy, unhealthy} {
		update("shard", "2", want)
		if legs := e.takeChanged(); len(legs) != 1 || legs[0].GetName() != "large" || statusIn(legs[0]) != want {
			t.Errorf("once it is %s, Envoy is sent %v", want, legs)
		}
	}
}
