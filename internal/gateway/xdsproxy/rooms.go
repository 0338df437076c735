package xdsproxy

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"tappet/internal/protocol/node"
)

// Room is a gateway's waiting room.
type Room interface {
	// SetPlan is called before Envoy has a cluster that leads to the room, and with nil once none has that name.
	SetPlan(name string, plan *node.RoomPlan)
	// SetIndexes gives the index of the routes that Envoy holds, and that of each that it may be about to.
	// It is called before the control plane learns of a change, so no call waits on under a policy that has gone.
	SetIndexes(indexes []node.RoomIndex)
}

// rooms tells a Room what passes of its clusters and routes.
type rooms struct {
	room  Room
	log   *slog.Logger
	names map[string]bool
	// routes are the calls' routes: first those that Envoy holds, and then those that it has not answered.
	routes []sentRoutes
}

type sentRoutes struct {
	nonce, version string
	index          node.RoomIndex
}

func (r *rooms) sent(message *response) {
	if r.room == nil {
		return
	}
	for _, sent := range message.GetResources() {
		switch name := sent.GetName(); {
		case message.GetTypeUrl() == resource.RouteType && name == node.CallRoutes:
			routes := sentRoutes{nonce: message.GetNonce(), version: sent.GetVersion()}
			r.decode(metadataOfRoutes(sent.GetResource().GetValue()), &routes.index)
			r.setRoutes(append(r.routes, routes))
		case message.GetTypeUrl() == resource.ClusterType && strings.HasPrefix(name, node.RoomPrefix):
			var cluster clusterv3.Cluster
			var plan *node.RoomPlan
			// Envoy rejects a cluster that cannot be read. A retired one has no plan.
			_ = sent.GetResource().UnmarshalTo(&cluster)
			r.decode(cluster.GetMetadata(), &plan)
			r.setPlan(name, plan)
		}
	}
	for _, name := range message.GetRemovedResources() {
		if r.names[name] {
			r.setPlan(name, nil)
		}
	}
}

func (r *rooms) requested(message *request, first bool) {
	held := message.GetInitialResourceVersions()
	switch isRoutes := message.GetTypeUrl() == resource.RouteType; {
	case r.room == nil:
	case first && message.GetTypeUrl() == resource.ClusterType:
		for name := range r.names {
			if held[name] == "" {
				r.setPlan(name, nil)
			}
		}
	case first && isRoutes:
		kept := slices.DeleteFunc(r.routes, func(s sentRoutes) bool { return s.version != held[node.CallRoutes] })
		for i := range kept {
			kept[i].nonce = ""
		}
		r.setRoutes(kept)
	case isRoutes && message.GetResponseNonce() != "":
		r.answered(message)
	}
}

func (r *rooms) answered(message *request) {
	switch i := slices.IndexFunc(r.routes, func(s sentRoutes) bool { return s.nonce == message.GetResponseNonce() }); {
	case i < 0:
	case message.GetErrorDetail() != nil:
		r.setRoutes(slices.Delete(r.routes, i, i+1))
	default:
		r.setRoutes(slices.Delete(r.routes, 0, i))
	}
}

func (r *rooms) setRoutes(routes []sentRoutes) {
	r.routes = routes
	var indexes []node.RoomIndex
	for _, sent := range routes {
		indexes = append(indexes, sent.index)
	}
	r.room.SetIndexes(indexes)
}

func (r *rooms) setPlan(name string, plan *node.RoomPlan) {
	if r.names == nil {
		r.names = map[string]bool{}
	}
	r.names[name] = true
	if plan == nil {
		delete(r.names, name)
	}
	r.room.SetPlan(name, plan)
}

func (r *rooms) decode(metadata *corev3.Metadata, into any) {
	text := metadata.GetFilterMetadata()[node.Metadata].GetFields()[node.RoomField].GetStringValue()
	if text == "" {
		return
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		r.log.Error("cannot read the waiting room's part of the configuration", "error", err)
	}
}

// metadataOfRoutes decodes that field alone, since the routes of a large script take megabytes.
func metadataOfRoutes(encoded []byte) *corev3.Metadata {
	var routes routev3.RouteConfiguration
	wanted := routes.ProtoReflect().Descriptor().Fields().ByName("metadata").Number()
	for {
		number, _, size := protowire.ConsumeField(encoded)
		if size < 0 {
			return nil
		}
		if number == wanted && proto.Unmarshal(encoded[:size], &routes) == nil {
			return routes.GetMetadata()
		}
		encoded = encoded[size:]
	}
}
