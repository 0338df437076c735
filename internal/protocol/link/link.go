// Package link is the stream between a control plane and each invoker or proxy supervisor.
//
// It is gRPC with JSON messages, on the port that also serves xDS. Roles of different releases
// talk to each other, so a field's name and meaning never change.
package link

import (
	"context"
	"reflect"
	"time"

	"google.golang.org/grpc"

	"tappet/internal/pki"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// Report is what a member says of itself: when it connects, after each of its DesiredState, and every second.
type Report struct {
	Role    spec.Role    `json:"role"`
	Profile spec.Profile `json:"profile"`
	// Address is where it takes calls, and Started tells its process from an earlier one there.
	Address string    `json:"address"`
	Started time.Time `json:"started"`
	// Ready says that it can take calls, and Leaving that it wants to be taken out of every plan.
	Ready   bool `json:"ready"`
	Leaving bool `json:"leaving,omitempty"`
	// Idle says that it has been told that it is drained, and that it has no call left.
	Idle bool `json:"idle,omitempty"`

	// Features are those that it can read in a catalog. The first release reports none.
	Features []string `json:"features,omitempty"`

	// TappetVersion is its build, and Certificates are those in use now. The first release reports neither.
	TappetVersion string       `json:"tappet_version,omitempty"`
	Certificates  pki.Expiries `json:"certificates,omitzero"`
	// Machine is a worker's system and architecture, such as linux/amd64. The first release does not say.
	Machine string `json:"machine,omitempty"`
	// Shedding says why a proxy turns calls away to protect itself.
	Shedding string `json:"shedding,omitempty"`

	// HasJournal says that a gateway answers questions about its chains and its waiting calls.
	HasJournal bool `json:"has_journal,omitempty"`
	// HasQueue says that a gateway has opened its queue, and so needs the catalog.
	HasQueue bool `json:"has_queue,omitempty"`
	// RunsTriggers says that it runs its zone's. TriggersUntil is when it stopped that, on its way out.
	RunsTriggers  bool      `json:"runs_triggers,omitempty"`
	TriggersUntil time.Time `json:"triggers_until,omitzero"`

	// These acknowledge its last DesiredState. Version and Store outlast its restarts.
	Generation string `json:"generation"`
	Version    int64  `json:"version"`
	Store      string `json:"store,omitempty"`
	CatalogID  string `json:"catalog_id,omitempty"`
	Drained    bool   `json:"drained,omitempty"`

	Load *spec.Load `json:"load,omitempty"`
	// Waiting is how many calls are in a gateway's waiting room.
	Waiting int               `json:"waiting,omitempty"`
	Queue   *spec.QueueStatus `json:"queue,omitempty"`
	// Answers are by their questions' ids.
	Answers map[int64]Answer `json:"answers,omitempty"`
}

// Identity is what the member's certificate must vouch for.
func (r Report) Identity() spec.Identity {
	return r.Profile.Identity(r.Role)
}

// Origin says where its release is from.
func (r Report) Origin() store.Origin { return store.Origin{Store: r.Store, Version: r.Version} }

// SameButForLoad reports whether the two differ only in the figures that change with every call.
func (r *Report) SameButForLoad(other *Report) bool {
	if r == other {
		return true
	}
	withOtherLoad := *r
	withOtherLoad.Load = other.Load
	withOtherLoad.Waiting = other.Waiting
	withOtherLoad.Queue = other.Queue
	return reflect.DeepEqual(&withOtherLoad, other)
}

// DesiredState is what a control plane tells a member: on each change, and every Heartbeat.
type DesiredState struct {
	// Generation is empty while the control plane has nothing to say, or leaves the member as it is.
	Generation string `json:"generation"`
	Version    int64  `json:"version"`
	// Store is the id of the store that the version is from. It is empty if that is not known.
	Store string `json:"store,omitempty"`
	// The catalog is sent as EncodedCatalog, arrives as CatalogDelta, and is applied as Catalog.
	// It is left out when the member has the one with this id.
	CatalogID      string         `json:"catalog_id,omitempty"`
	EncodedCatalog EncodedCatalog `json:"-"`
	CatalogDelta   *CatalogDelta  `json:"catalog,omitempty"`
	Catalog        *spec.Catalog  `json:"-"`
	// Picks comes with a gateway's Catalog. Latencies, by worker, comes in every message while it has any picks.
	Picks     map[string]*node.PickTree `json:"picks,omitempty"`
	Latencies map[string]spec.Latencies `json:"latencies,omitempty"`
	// QueueConfig comes with a gateway's Catalog. Duty comes in every message to the gateway that is to run the triggers.
	QueueConfig *spec.QueueConfig `json:"queue_config,omitempty"`
	Duty        *spec.Duty        `json:"duty,omitempty"`
	// Allocation comes in every message to a worker while the allocator runs.
	Allocation *spec.Allocation `json:"allocation,omitempty"`
	// Drained says that the member is draining or leaving, and that every gateway that is known to be serving
	// has acked a generation without it.
	Drained bool `json:"drained,omitempty"`
	// Profile replaces the member's own. Only "tappet up" sets it, so that an edit needs no restart.
	Profile *spec.Profile `json:"profile,omitempty"`
	// CodeFrom is a control plane in the worker's own zone, from which it should download code.
	CodeFrom string `json:"code_from,omitempty"`

	// Secrets and Revoked go out whenever AccessID changes. A member keeps the secrets that it uses.
	Secrets  []spec.Secret    `json:"secrets,omitempty"`
	Revoked  spec.Revocations `json:"revoked,omitempty"`
	AccessID string           `json:"-"`

	// ReconnectJitter is the most that the member should wait, at random, before it reconnects after losing this link.
	ReconnectJitter time.Duration `json:"reconnect_jitter,omitempty"`
	// SlowHeartbeat says that both sides may leave out every second heartbeat. A change of load waits for the next.
	SlowHeartbeat bool `json:"slow_heartbeat,omitempty"`
	// Question is sent in a message of its own.
	Question *Question `json:"question,omitempty"`
}

const (
	// Heartbeat is the longest that a sender stays silent.
	Heartbeat = time.Second
	// SlowHeartbeat takes its place while the desired state says so.
	SlowHeartbeat = 2 * Heartbeat
	// silenceTimeout is how long a receiver waits before it closes a silent stream.
	silenceTimeout = 6 * Heartbeat
	// Window is fixed, since gRPC would otherwise answer each heartbeat with a ping to size it.
	Window = 1 << 20
	// MaxMessage is above the size of any catalog.
	MaxMessage = 128 << 20
)

// Method is a stream on which a client sends In and a control plane sends Out.
type Method[In, Out any] string

// Join is every member's stream.
const Join Method[Report, DesiredState] = "Join"

func (m Method[In, Out]) service() string { return "tappet.v1." + string(m) }

// Serve handles the method on a server.
func (m Method[In, Out]) Serve(server *grpc.Server, handle func(grpc.BidiStreamingServer[In, Out]) error) {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: m.service(), Streams: []grpc.StreamDesc{{
		StreamName: "Stream", ServerStreams: true, ClientStreams: true,
		Handler: func(_ any, stream grpc.ServerStream) error {
			return handle(&grpc.GenericServerStream[In, Out]{ServerStream: stream})
		},
	}}}, nil)
}

func (m Method[In, Out]) open(ctx context.Context, conn *grpc.ClientConn) (grpc.BidiStreamingClient[In, Out], error) {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{
		ServerStreams: true, ClientStreams: true,
	}, m.Path(),
		grpc.ForceCodecV2(Codec{}), grpc.MaxCallRecvMsgSize(MaxMessage))
	return &grpc.GenericClientStream[In, Out]{ClientStream: stream}, err
}
