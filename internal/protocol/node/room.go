package node

import "time"

// RoomPlan is what the waiting room needs to know of one tag's plan.
// It travels as JSON in the metadata of the cluster that leads to the room.
type RoomPlan struct {
	// Wait is how long a call may wait in all, and Calls how many may wait.
	Wait  time.Duration `json:"wait"`
	Calls int           `json:"calls"`
	// Soon has calls wait for the instances that the allocator keeps, before another worker starts one.
	Soon   bool   `json:"soon,omitempty"`
	Places Places `json:"places"`
	// Legs are the gateway's own in the first round.
	Legs []string `json:"legs"`
	// Citing are the gateway's legs whose offers cite a route's rules. Other routes may use them with other rules.
	Citing []string `json:"citing,omitempty"`
	// Direct says that the plan also has direct workers, which take no tickets.
	Direct bool `json:"direct,omitempty"`
}

// RoomIndex says which calls the gateway's routes lead to which room. It travels as JSON in their metadata.
type RoomIndex struct {
	// Rooms are by tag.
	Rooms map[string][]string `json:"rooms"`
	// Rules has the values of wire.RulesHeader that each tag's routes set, if they set any.
	Rules map[string][]string `json:"rules,omitempty"`
	// Pins is a hash of what decides the tag of each function's calls, and whether the gateway may take them.
	Pins string `json:"pins"`
}

const (
	// CallRoutes names the routes that have the RoomIndex.
	CallRoutes = "calls"
	// RoomPrefix starts the name of a cluster that leads to the room. It is retired as a tag's walk is.
	RoomPrefix = "tag.room."
	// Metadata is our namespace in Envoy's metadata. RoomField has a RoomPlan or a RoomIndex there,
	// and WatchField marks an endpoint that the supervisor should ping.
	Metadata   = "tappet"
	RoomField  = "room"
	WatchField = "watch"
	// BorrowedHealth is the version of a large leg whose endpoints a control plane sends only once, as healthy.
	// Its members are all in small legs too, and the supervisor copies their health from those.
	BorrowedHealth = "borrowed"

	// Envoy listens on TicketsSocket, and the supervisor on the other two.
	TicketsSocket = "tickets.sock"
	RoomSocket    = "room.sock"
	ControlSocket = "control.sock"
	// SupervisorDetails is the response code details of the supervisor's own answers.
	SupervisorDetails = "supervisor"
	// RoomCluster leads to RoomSocket.
	RoomCluster = "tappet.room"

	// These headers send a request over one Hop. The address is in base64.
	LegHeader         = "x-tappet-leg"
	AddressHeader     = "x-tappet-address"
	NextLegHeader     = "x-tappet-next-leg"
	NextAddressHeader = "x-tappet-next-address"
)
