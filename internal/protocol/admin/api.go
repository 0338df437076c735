// Package admin has the messages of the control plane's HTTP API, and its client. The server is control/api.
package admin

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/allocate"
	"tappet/internal/pki"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// DefaultAddress is where the API is unless a flag says otherwise.
const DefaultAddress = "127.0.0.1:7070"

// RequestTimeout bounds a request, which may have to reach the store.
const RequestTimeout = 30 * time.Second

// Status is the whole system at one moment.
type Status struct {
	// Version is being served. StoredVersion differs from it for a moment, or if it cannot be served.
	Version       int64 `json:"version"`
	StoredVersion int64 `json:"stored_version"`
	// Applied is when Version was stored. It tells a version from one with that number in another store.
	Applied time.Time `json:"applied,omitzero"`
	// Ready says that some generation has been rolled out, and Settled that every serving gateway has the newest.
	Ready   bool `json:"ready"`
	Settled bool `json:"settled"`
	// Stale says that the last good topology is served, since discovery cannot be reached or believed.
	Stale         bool           `json:"stale"`
	Zones         []Zone         `json:"zones"`
	Workers       []Member       `json:"workers"`
	Controllers   []Member       `json:"controllers"`
	Gateways      []Member       `json:"gateways"`
	ControlPlanes []ControlPlane `json:"control_planes"`
	// Functions is there while some function has an SLO, a weight or a tenant.
	Functions []allocate.Function `json:"functions,omitempty"`
	// Rollouts are those that are under way.
	Rollouts []Rollout `json:"rollouts,omitempty"`
	// Invariants are those of the version that is served, as last judged.
	Invariants []proof.Result `json:"invariants"`
	Marks      store.Marks    `json:"marks"`
	Problems   []string       `json:"problems"`
	// ProblemDetails has the same problems with their kinds. It is nil from the first release.
	ProblemDetails []Problem `json:"problem_details"`
	// Caller is who asked. It is nil from the first release.
	Caller *access.Principal `json:"caller,omitempty"`
}

// Member is a worker, a controller or a gateway.
type Member struct {
	Label  string   `json:"label"`
	Zone   string   `json:"zone"`
	Sets   []string `json:"sets,omitempty"`
	Weight int      `json:"weight,omitempty"`
	Slots  int      `json:"slots,omitempty"`
	// Distribution is the worker's own, if it states one.
	Distribution string `json:"distribution,omitempty"`
	// Address is empty for a controller that has gone and is only remembered.
	Address string `json:"address"`
	Healthy bool   `json:"healthy"`
	// Draining says that it is out of the newest plans, and Drained that every serving gateway has acked those.
	Draining bool `json:"draining"`
	Drained  bool `json:"drained"`
	// Idle says that it has seen that it is drained, and has finished its calls since.
	Idle bool `json:"idle"`
	// Connected says that it has a stream to some control plane, and Current that it holds the newest policy and topology.
	Connected bool  `json:"connected"`
	Current   bool  `json:"current"`
	Version   int64 `json:"version"`
	// Serving says that a gateway may be taking calls, even if it is too busy to be found healthy.
	Serving bool `json:"serving,omitempty"`
	// Left says that it is left as it is, since what the control plane serves does not follow the release that it holds.
	Left bool `json:"left,omitempty"`
	// RejectedVersion is the version that Rejected is about.
	RejectedVersion int64 `json:"rejected_version,omitempty"`
	// Rejected is Envoy's reason, while it refuses what it was last sent.
	Rejected string     `json:"rejected,omitempty"`
	Load     *spec.Load `json:"load,omitempty"`
	// Platform is what a worker stands for, if anything. HTTPS says how a gateway takes calls.
	Platform *Platform `json:"platform,omitempty"`
	HTTPS    bool      `json:"https,omitempty"`
	// Pid is set under "tappet up".
	Pid int `json:"pid,omitempty"`
	// Shedding says why a proxy turns calls away to protect itself.
	Shedding string `json:"shedding,omitempty"`
	// Waiting is how many calls are in a gateway's waiting room.
	Waiting int `json:"waiting,omitempty"`
	// Queue is nil until a gateway needs one.
	Queue *spec.QueueStatus `json:"queue,omitempty"`
	Process
}

// Process is what a role last said of its build and its certificates.
// It is zero for the first release, a stock Envoy and a direct worker.
type Process struct {
	TappetVersion string `json:"tappet_version,omitempty"`
	pki.Expiries
}

// Platform is another FaaS.
type Platform struct {
	Kind spec.PlatformKind `json:"kind"`
	// Direct says that it has no invoker, so that only proxies know its health. Metered says that its CPU load is known.
	Direct  bool `json:"direct"`
	Metered bool `json:"metered"`
	// Functions are those that it has, if it lists them.
	Functions []string `json:"functions,omitempty"`
}

// Direct reports whether the member is a direct worker.
func (m Member) Direct() bool { return m.Platform != nil && m.Platform.Direct }

// ControlPlane is the one that answers, or a peer of it.
type ControlPlane struct {
	Label   string `json:"label"`
	Zone    string `json:"zone"`
	Address string `json:"address"`
	Version int64  `json:"version"`
	Stale   bool   `json:"stale"`
	// Holdup says what keeps it from serving the stored release, such as its disk.
	Holdup string `json:"holdup,omitempty"`
	// Allocates says that it leads the allocation.
	Allocates bool `json:"allocates,omitempty"`
	Process
}

// Zone sums up the members of one zone. Those with none are under the empty name.
type Zone struct {
	Name               string `json:"name"`
	Workers            int    `json:"workers"`
	HealthyWorkers     int    `json:"healthy_workers"`
	Controllers        int    `json:"controllers"`
	HealthyControllers int    `json:"healthy_controllers"`
	Running            int    `json:"running"`
	Slots              int    `json:"slots"`
}

// ZonesOf sums members up by zone.
func ZonesOf(workers, controllers []Member) []Zone {
	zones := map[string]Zone{}
	tally := func(m Member, all, healthy *int) {
		*all++
		if m.Healthy {
			*healthy++
		}
	}
	for _, w := range workers {
		zone, load := zones[w.Zone], cmp.Or(w.Load, &spec.Load{})
		tally(w, &zone.Workers, &zone.HealthyWorkers)
		zone.Running, zone.Slots = zone.Running+load.Running, zone.Slots+load.Slots
		zones[w.Zone] = zone
	}
	for _, c := range controllers {
		zone := zones[c.Zone]
		tally(c, &zone.Controllers, &zone.HealthyControllers)
		zones[c.Zone] = zone
	}
	list := []Zone{}
	for _, name := range slices.Sorted(maps.Keys(zones)) {
		zone := zones[name]
		zone.Name = name
		list = append(list, zone)
	}
	return list
}

// Members yields every member with its role.
func (s Status) Members() iter.Seq2[string, Member] {
	return func(yield func(string, Member) bool) {
		roles := []string{"worker", "controller", "gateway"}
		for i, members := range [][]Member{s.Workers, s.Controllers, s.Gateways} {
			for _, m := range members {
				if !yield(roles[i], m) {
					return
				}
			}
		}
	}
}

// Lagging names the members that take calls but do not hold this version or a later one.
func (s Status) Lagging(version int64) []string {
	lagging := []string{}
	for role, m := range s.Members() {
		// A worker that was registered by hand has no stream, and nothing to acknowledge.
		takesCalls := m.Serving || m.Healthy && !m.Draining && (m.Connected || role != "worker")
		if takesCalls && (m.Version < version || m.Left) {
			lagging = append(lagging, role+" "+m.Label)
		}
	}
	return lagging
}

// Has reports whether every call now follows this version or a later one.
func (s Status) Has(version int64) bool {
	return s.Version >= version && len(s.Lagging(version)) == 0
}

// RollbackNote starts the note of a rollback. It takes the version.
const RollbackNote = "rollback to %d"

// Apply asks for a new release.
type Apply struct {
	// Project is the team's whose functions in Content replace those stored. It is empty for the main project.
	Project string       `json:"project,omitempty"`
	Content spec.Content `json:"content"`
	Author  string       `json:"author"`
	Note    string       `json:"note,omitempty"`
	// IfVersion, if set, must be the stored version, or one after which only other projects have changed.
	IfVersion *int64 `json:"if_version,omitempty"`
	// Force is the reason to store it even if it goes against invariants.
	Force string `json:"force,omitempty"`

	// Attempt and SkipCheck travel in the query, which the first release ignores.
	// A client that gives an Attempt sends the request again, with the same one, for as long as it gets a PendingError.
	Attempt   string `json:"-"`
	SkipCheck bool   `json:"-"`
	// AskFirst travels there too. With it, a change that has hazards gets a HazardError, in place of warnings.
	AskFirst bool `json:"-"`
	// Warn takes what the client should know of a release that is stored. It may be nil.
	Warn func(warning string) `json:"-"`
}

// HazardError has a line for each thing that a change would take away. Nothing has been stored.
type HazardError string

func (e HazardError) Error() string { return string(e) }

// HazardCode is the error code of HazardError.
const HazardCode = "hazard"

// Applied answers an Apply.
type Applied struct {
	store.Entry
	Warnings []string `json:"warnings,omitempty"`
}

// Kind is a kind of thing that can be drained.
type Kind string

const (
	KindWorker     Kind = "worker"
	KindController Kind = "controller"
	KindZone       Kind = "zone"
)

// Drain asks for something to be drained, or used again. Kind may be left out if only one kind has the name.
type Drain struct {
	Kind    Kind   `json:"kind,omitempty"`
	Name    string `json:"name"`
	Drained bool   `json:"drained"`
}
